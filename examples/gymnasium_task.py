"""Any Gymnasium id with Box observations and Box or Discrete actions is a task."""

import evolvarium

run = evolvarium.train("ahhs", "CartPole-v1", generations=5, population=30)
print("held out", run.held_out)
