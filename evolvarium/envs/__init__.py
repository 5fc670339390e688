"""The tasks, and the Gymnasium, vector and PettingZoo faces that all of them share."""
