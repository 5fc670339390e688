"""MAP-Elites with pyribs: the fittest controller for each way of moving.

It needs `pip install "ribs[visualize]"`.
"""

import matplotlib.pyplot as plt
import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler
from ribs.visualize import grid_archive_heatmap

import evolvarium

goal = evolvarium.objective("cma-experts", "pendulums", n_agents=1)
archive = GridArchive(solution_dim=goal.size, dims=(25, 25), ranges=[(0, 12), (0, 1.5)], seed=0)
emitter = GaussianEmitter(archive, sigma=goal.step_size, x0=goal.start, batch_size=100, seed=0)
scheduler = Scheduler(archive, [emitter])
for _ in range(150):
    scores = goal(scheduler.ask())
    behaviour = np.column_stack([scores.metrics["spin"], scores.metrics["speed"]])
    scheduler.tell(scores.fitness, behaviour)

goal.policy(archive.best_elite["solution"]).save("best.json")
print(f"{len(archive)} ways of moving; the best has fitness {archive.stats.obj_max:.3f}")

grid_archive_heatmap(archive, vmin=0, vmax=1)
plt.gca().set(xlabel="mean spin (rad/s)", ylabel="mean speed (m/s)", title="Fitness")
plt.savefig("map-elites.png")
