"""MAPPO in TorchRL: each cart acts on its own sensors, and one critic reads the global state.

It needs `pip install torchrl`, and runs for some minutes.
"""

import torch
from pettingzoo.utils import BaseParallelWrapper
from tensordict.nn import NormalParamExtractor, TensorDictModule
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal
from torchrl.objectives import ClipPPOLoss

import evolvarium

CARTS, ROUNDS, FRAMES, HOLD = 2, 50, 2000, 5


class HoldActions(BaseParallelWrapper):
    """A hundredth of a second is too short for one action to show its worth."""

    def step(self, actions):
        for _ in range(HOLD):
            transition = super().step(actions)
            if not self.agents:
                break
        return transition


torch.manual_seed(0)
team = HoldActions(evolvarium.parallel_env("pendulums", n_agents=CARTS, episode_steps=1000))
env = PettingZooWrapper(team, return_state=True, seed=0)

network = torch.nn.Sequential(MLP(10, 4, num_cells=[64, 64]), NormalParamExtractor())
parameters = {name: ("agent", name) for name in ("loc", "scale")}
actor = ProbabilisticActor(
    TensorDictModule(network, [("agent", "observation")], list(parameters.values())),
    in_keys=parameters,
    out_keys=[env.action_key],
    distribution_class=TanhNormal,
    return_log_prob=True,
)
values = MLP(team.state_space.shape[0], (CARTS, 1), num_cells=[64, 64])
critic = TensorDictModule(values, ["state"], [("agent", "value")])

loss = ClipPPOLoss(
    actor,
    critic,
    entropy_coeff=0.0,
    normalize_advantage=True,
    normalize_advantage_exclude_dims=(-2,),
)
loss.set_keys(
    action=env.action_key,
    **{name: ("agent", name) for name in ("value", "reward", "done", "terminated")},
)
loss.make_value_estimator(gamma=0.98, lmbda=0.95)
optimiser = torch.optim.Adam(loss.parameters(), 1e-3)


def fitness():
    with torch.no_grad(), set_exploration_type(ExplorationType.DETERMINISTIC):
        return env.rollout(1000, actor)["next", "agent", "info", "fitness"][-1, 0].item()


for done in range(ROUNDS):
    if done % 5 == 0:
        print(f"{done * FRAMES} frames: fitness {fitness():.3f}", flush=True)
    with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
        frames = env.rollout(FRAMES, actor, break_when_any_done=False)
        frames["next", "agent", "reward"] *= 0.1
        loss.value_estimator(frames)
    for _ in range(10):
        for batch in torch.randperm(FRAMES).split(250):
            terms = loss(frames[batch])
            optimiser.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"]).backward()
            torch.nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
            optimiser.step()
print(f"{ROUNDS * FRAMES} frames: fitness {fitness():.3f}")
