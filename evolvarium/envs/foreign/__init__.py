"""Environments of other libraries as tasks: Gymnasium ids and PettingZoo's parallel envs."""
