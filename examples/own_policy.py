"""Any object with reset() and act() can be evaluated. Registered, it can be saved and compared."""

import numpy as np

import evolvarium


class Pump:
    """Drives against the pendulum's swing."""

    def reset(self):
        pass

    def act(self, observation):
        push = 2 * (observation[:, 9] - observation[:, 8]) + 0.1 * (
            observation[:, 5] - observation[:, 4]
        )
        return np.stack([push, -push], axis=1).clip(0, 1) * 2 - 1


evolvarium.check(Pump)
print("fitness", evolvarium.evaluate([Pump()], "pendulums", n_agents=1).fitness[0])

evolvarium.register("pump", Pump)
print("held out", evolvarium.train("pump", "pendulums", n_agents=1, episode_steps=500).held_out)
