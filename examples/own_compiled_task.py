"""A task is state and three plain rules. Run this file, or give it to a command as --plugin."""

import math

import numpy as np

import evolvarium
from evolvarium import Actuator, Body, Sensor, maths


class Swarm(evolvarium.CompiledTask):
    """Robots that sense only who is near, ahead or behind, left or right, should gather."""

    n_agents: int = 8  # fields are options
    episode_steps: int = 300
    speed: float = 0.02
    sight: float = 0.5

    body = Body(
        tuple(map(Sensor, ("ahead left", "ahead right", "behind left", "behind right"))),
        (Actuator("drive"), Actuator("turn")),
    )
    agent_state = dict.fromkeys(("x", "y", "heading"), float)
    precision = np.float32  # of those floats; it is faster than float64
    counters = ("wall_contacts",)
    canvas_size = (528, 528)

    def reset(self, world, agents):
        for robot in agents:
            robot.x, robot.y = world.uniform(-1, 1), world.uniform(-1, 1)
            robot.heading = world.uniform(-math.pi, math.pi)

    def sense(self, world, agents):
        for robot in agents:
            cos, sin, seen = math.cos(robot.heading), math.sin(robot.heading), robot.observation
            seen[:] = 0
            for other in agents:
                if other is not robot:
                    dx, dy = other.x - robot.x, other.y - robot.y
                    ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
                    nearness = self.sight**2 / (self.sight**2 + dx * dx + dy * dy)
                    quarter = (0 if left > 0 else 1) if ahead > 0 else (2 if left > 0 else 3)
                    seen[quarter] += nearness / len(agents)

    def step(self, world, agents):
        for robot in agents:
            robot.heading = maths.wrap_angle(robot.heading + 0.3 * robot.action[1])
            x = robot.x + self.speed * robot.action[0] * math.cos(robot.heading)
            y = robot.y + self.speed * robot.action[0] * math.sin(robot.heading)
            world.wall_contacts += max(abs(x), abs(y)) > 1
            robot.x, robot.y = maths.clip(x, -1, 1), maths.clip(y, -1, 1)
        centre_x = sum(robot.x for robot in agents) / len(agents)
        centre_y = sum(robot.y for robot in agents) / len(agents)
        for robot in agents:
            robot.reward = -math.hypot(robot.x - centre_x, robot.y - centre_y)
        if all(robot.reward > -0.1 for robot in agents):
            world.end()  # they have gathered

    def draw(self, canvas, world, agents):
        for index, robot in enumerate(agents):
            x, y = 264 + 240 * robot.x, 264 - 240 * robot.y
            nose = x + 16 * math.cos(robot.heading), y - 16 * math.sin(robot.heading)
            canvas.disc(canvas.agent_colour(index), (x, y), 10)
            canvas.line("black", [(x, y), nose], 2)
        canvas.text(f"step {world.steps}, fitness {world.fitness:.1f}", (16, 20))


evolvarium.register("swarm", Swarm)

if __name__ == "__main__":
    run = evolvarium.train("ctrnn", "swarm", generations=40)
    print("held out", run.held_out, run.metrics)
    evolvarium.record(run.champion, "swarm.gif", seconds=4)
