import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolvarium
from evolvarium import Actuator, Body, InputError, Sensor
from evolvarium.envs.catalogue import make_task
from evolvarium.methods.sb3.experience import world_counts
from evolvarium.simulation.evaluator import Evaluator
from evolvarium.simulation.rollout import Simulator
from evolvarium.training.budget import Budget


class Aim(evolvarium.Task):
    """Each agent sees the mark, and should match it. Episodes are noted in `played`."""

    episode_steps: int = 4
    mark: float = 0.5

    @property
    def body(self):
        return Body((Sensor("mark", -1, 1),), (Actuator("left"), Actuator("right")))

    def world(self):
        return Range(self)


class Range(evolvarium.PythonWorld):
    played = []  # noqa: RUF012

    def begin(self, seed, start):
        self.played.append(seed)
        return [[self.task.mark]] * self.task.n_agents

    def advance(self, action):
        return self.begin(None, None), -abs(action[:, 0] - self.task.mark), False


@pytest.fixture(autouse=True, scope="module")
def _registered():
    evolvarium.register("aim", Aim)


@pytest.mark.parametrize("name", ["ppo", "sac", "recurrent-ppo"])
@pytest.mark.parametrize("normalise", [True, False])
def test_a_started_model_predicts_what_the_policy_does(name, normalise):
    parent = evolvarium.load(f"zoo:pendulums-{name}")
    task, method = (
        parent.settings.task,
        parent.settings.method.replace(normalise=normalise, slots=2),
    )
    trainer = method.trainer(Evaluator([task], Simulator()), 0, Budget(steps=100))
    trainer.start_from(method.decoder(task).parse(parent.genome))
    trainer.model.get_env().reset()
    model = evolvarium.SB3Policy(trainer.model)
    for observation in np.random.default_rng(0).random((10, 2, 10), np.float32):
        assert model.act(observation) == pytest.approx(parent.act(observation), abs=1e-3)


def test_a_network_of_another_shape_is_refused():
    with pytest.raises(InputError, match="layers"):
        evolvarium.train("ppo", "pendulums", start_from="zoo:pendulums-ppo", layers=[3], steps=1)


def test_a_run_that_goes_on_counts_on_and_meets_new_episodes(tmp_path):
    def seeds_of(steps):
        Range.played.clear()
        run = evolvarium.train(
            "ppo", "aim", steps=steps, slots=4, round_steps=64, rollout_steps=16, out=tmp_path
        )
        return run, Range.played[:]

    _, before = seeds_of(128)
    run, after = seeds_of(256)
    assert [(row["steps"], row["evaluations"]) for row in run.history] == [
        (steps, steps // 4) for steps in (64, 128, 192, 256)
    ]
    # Before it goes on, the folder's first round is made again, to check the task's code.
    assert len({seed for seed in set(after) - set(before) if seed < 2**62}) >= 32


def test_every_condition_is_learnt():
    conditions = [{"n_agents": 1, "mark": 0.6}, {"n_agents": 3, "mark": -0.6}]
    options = {"slots": 24, "rollout_steps": 8, "round_steps": 512, "learning_rate": 0.01}
    run = evolvarium.train("ppo", "aim", conditions=conditions, steps=2048, **options)
    assert (run.steps, run.evaluations) == (2048, 2048 // 4 // 2)
    for condition in conditions:
        run.champion.reset()
        action = run.champion.act([[condition["mark"]]])[0, 0]
        assert action == pytest.approx(condition["mark"], abs=0.2)


@given(st.lists(st.integers(1, 8), min_size=1, max_size=4), st.integers(1, 200))
def test_conditions_get_the_same_number_of_agents_to_half_a_team(sizes, slots):
    tasks = [make_task("pendulums", n_agents=size) for size in sizes]
    agents = np.multiply(world_counts(tasks, slots), sizes)
    assert (2 * abs(agents - agents[np.argmax(sizes)]) <= sizes).all()
    assert slots <= agents[np.argmax(sizes)] * len(sizes) < slots + max(sizes) * len(sizes)


def test_nan_from_a_compiled_task_is_reported():
    class Brittle(evolvarium.CompiledTask):
        episode_steps: int = 5
        body = Body((Sensor("x"),), (Actuator("a"),))

        def reset(self, world, agents):
            pass

        def sense(self, world, agents):
            for agent in agents:
                agent.observation[0] = np.nan if world.steps == 3 else 0

        def step(self, world, agents):
            pass

    evolvarium.register("brittle", Brittle)
    with pytest.raises(InputError, match=r"(?i)nan.* step 3 of the training episode"):
        evolvarium.train("ppo", "brittle", steps=100, slots=2)
