"""pycma's own loop, with Evolvarium as its fitness function."""

import cma

import evolvarium

goal = evolvarium.objective("cma-experts", "pendulums", n_agents=1)
search = cma.CMAEvolutionStrategy(goal.start, goal.step_size, {"popsize": 50, "seed": 1})
for _ in range(100):
    vectors = search.ask()
    search.tell(vectors, list(-goal(vectors).fitness))  # pycma minimises

goal.policy(search.result.xbest).save("best.json")
print("fitness", evolvarium.evaluate("best.json").fitness[0])
