import copy
import json
import pickle
import sys
from types import ModuleType

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import ROOT

import evolvarium
from evolvarium.core.seeds import Purpose, episode_seed, narrowed
from evolvarium.envs.catalogue import make_task
from evolvarium.envs.foreign.spaces import AgentSpaces

UNIT = spaces.Box(-1, 1, (1,))
MIXED = spaces.Dict(
    gear=spaces.Discrete(3, start=-1),
    parts=spaces.Tuple((spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3], start=[1, 0]))),
    push=spaces.Box(-2, 4, (1, 2)),
)


class Echo(gym.Env):
    """Shows random observations, and pays for large values in the flattened action."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, seen=UNIT, moved=UNIT, pay=sum):
        self.observation_space, self.action_space, self.pay = copy.deepcopy(seen), moved, pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(np.random.RandomState(seed).randint(1000))
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        flat = spaces.flatten(self.action_space, action)
        reward = float(self.pay(flat * np.arange(1, len(flat) + 1)))
        return self.observation_space.sample(), reward, False, False, {}


@pytest.fixture
def registered():
    def register(entry_point=Echo, steps=3, **kwargs):
        gym.registry.pop("Own-v0", None)
        gym.register("Own-v0", entry_point, max_episode_steps=steps, kwargs=kwargs)
        return "Own-v0"

    yield register
    gym.registry.pop("Own-v0", None)


def own_return(env_id, policy, seed):
    env, total, ended = gym.make(env_id), 0.0, False
    observation, _ = env.reset(seed=seed)
    policy.reset()
    while not ended:
        observation, reward, *endings, _ = env.step(policy.act(observation))
        total, ended = total + float(reward), any(endings)
    return total


def quickly_trained(task, method="cma-mlp", **options):
    return evolvarium.train(method, task, generations=1, population=4, **options).champion


class Constant:
    def __init__(self, action):
        self.action = [action]

    def reset(self):
        pass

    def act(self, observation):
        return self.action


@pytest.mark.parametrize(
    ("env_id", "ours", "theirs"),
    [("CartPole-v1", [-0.2, 0.1], 1), ("Pendulum-v1", [0.5], np.float32([1.0]))],
)
def test_fitness_is_the_environments_own_return(env_id, ours, theirs):
    env, total, ended = gym.make(env_id), 0.0, False
    env.reset(seed=7)
    while not ended:
        _, reward, *endings, _ = env.step(theirs)
        total, ended = total + reward, any(endings)
    assert evolvarium.evaluate([Constant(ours)], env_id, seed=7).fitness[0] == pytest.approx(total)


def test_cart_pole_is_learnt_saved_and_drawn(tmp_path):
    run = evolvarium.train("cma-mlp", "CartPole-v1", generations=5, population=20, out=tmp_path)
    assert run.held_out > 100
    assert evolvarium.evaluate(tmp_path, held_out=True).fitness[0] == run.held_out
    evolvarium.record(tmp_path, tmp_path / "pole.gif", seconds=0.5)
    with Image.open(tmp_path / "pole.gif") as gif:
        assert gif.n_frames > 1


def test_it_takes_the_environments_options_and_pickles():
    task = make_task("Pendulum-v1", env_options={"g": 1.0})
    assert pickle.loads(pickle.dumps(task)) == task
    assert (
        evolvarium.evaluate(Constant([0]), task).fitness
        != evolvarium.evaluate(Constant([0]), "Pendulum-v1").fitness
    )


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("CartPole-v1", {"env_options": {"grid": np.ones(2)}}, "must be JSON"),
        ("CartPole-v1", {"env_options": {"max_episode_steps": 5}}, "Give episode_steps"),
        (gym.spec("CartPole-v1"), {}, "A task is a name"),
        ("Cartpole-v1", {}, "Did you mean 'CartPole-v1'"),
        ("CartPole-v1", {"n_agents": 2}, "n_agents"),
        ("CartPole-v1", {"env_options": {"colour": 1}}, "colour"),
        ("no_such_module:Env-v0", {}, "Cannot import"),
    ],
)
def test_unsuitable_ids_are_refused(task, options, message):
    with pytest.raises(evolvarium.InputError, match=message):
        evolvarium.train("ahhs", task, **options)


def test_a_policy_file_cannot_name_a_module_to_import(tmp_path, champion, monkeypatch):
    (tmp_path / "planted.py").write_text("raise RuntimeError('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(json.loads(champion.to_text()) | {"task": "planted:CartPole-v1"}))
    with pytest.raises(evolvarium.InputError, match="Unknown task"):
        evolvarium.load(path)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_a_champion_earns_its_fitness_in_the_env_itself(env_id):
    champion = quickly_trained(env_id, episode_steps=5)
    steps = gym.spec(env_id).max_episode_steps or 1000
    for seed in range(3):
        fitness = evolvarium.evaluate(champion, seed=seed, episode_steps=steps).fitness[0]
        assert own_return(env_id, champion, seed) == fitness


@pytest.mark.parametrize(
    "space", [MIXED, spaces.Box(-np.inf, np.inf, (2,), np.float64), spaces.Box(0, 9, (1,), int)]
)
def test_every_kind_of_space_trains_and_acts_alone_or_in_a_vector_env(registered, space):
    env_id = registered(seen=space, moved=space)
    champion = pickle.loads(pickle.dumps(quickly_trained(env_id)))
    returns = [own_return(env_id, champion, seed) for seed in (0, 1)]
    assert returns == [evolvarium.evaluate(champion, seed=seed).fitness[0] for seed in (0, 1)]

    envs, totals = gym.make_vec(env_id, 2), 0
    observations, _ = envs.reset(seed=0)
    champion.reset()
    for _ in range(3):
        observations, rewards, *_ = envs.step(champion.act(observations))
        totals += rewards
    assert totals.tolist() == returns
    with pytest.raises(evolvarium.InputError, match="does not fit the space of Own-v0"):
        champion.act(envs.reset())


def test_actuators_lie_in_the_order_of_gymnasiums_flattening():
    convert = AgentSpaces("", UNIT, MIXED).own_action
    MIXED.seed(0)
    for _ in range(20):
        flat = spaces.flatten(MIXED, MIXED.sample())
        values = np.concatenate([2 * flat[:-2] - 1, (flat[-2:] - 1) / 3]).astype(np.float32)
        assert spaces.flatten(MIXED, convert(values)) == pytest.approx(flat, abs=1e-6)


@pytest.mark.parametrize(
    ("low", "high", "dtype", "expected"),
    [
        (0, 3, np.int64, [0, 1, 2, 3, 3]),
        (-100, 100, np.int8, [-100, -50, 0, 90, 100]),
        (-np.inf, np.inf, np.float32, [-100, -0.990, 0, 8.257, 100]),
        (-3e38, 3e38, np.float32, [-100, -0.990, 0, 8.257, 100]),
        (2, np.inf, np.float64, [2, 2.332, 2.990, 17.966, 102]),
        (-np.inf, 2, np.float64, [-98, -0.913, 1.010, 1.947, 2]),
    ],
)
def test_box_actions_are_rounded_and_reach_far_without_a_bound(low, high, dtype, expected):
    convert = AgentSpaces("", UNIT, spaces.Box(low, high, (5,), dtype)).own_action
    assert convert(np.float32([-1, -0.5, 0, 0.9, 1])) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"seen": spaces.Sequence(UNIT)}, "Tuples and Dicts"),
        ({"moved": spaces.Text(3)}, "Tuples and Dicts"),
        ({"seen": spaces.Discrete(5000)}, "5,000 observed"),
    ],
)
def test_spaces_that_no_body_can_hold_are_refused(registered, kwargs, message):
    with pytest.raises(evolvarium.InputError, match=message):
        quickly_trained(registered(**kwargs))


@given(st.integers(0, 2**62 - 1), st.integers(0, 2**62 - 1), st.permutations(Purpose))
def test_narrow_seeds_fit_a_c_int_and_their_sets_never_meet(first, second, purposes):
    seeds = [
        narrowed(episode_seed(*pair)) for pair in zip(purposes, (first, second, first), strict=True)
    ]
    assert len(set(seeds)) == 3
    assert all(0 <= seed < 2**31 for seed in seeds)


def test_a_policy_of_the_first_release_keeps_its_test_episodes():
    stored = ROOT / "tests/data/format-1-foreign/pendulum-v1.json"
    assert evolvarium.evaluate(stored, held_out=True).fitness[0] == pytest.approx(
        -121.28578606548807, abs=1e-6
    )


def test_an_id_is_taken_as_it_is_registered_now(registered):
    def fitness():
        return evolvarium.evaluate(Constant([1]), "Own").fitness[0]

    registered(lambda: Echo(), steps=2)  # it takes no render_mode
    assert fitness() == 2
    registered(steps=5, moved=spaces.Box(0, 3, (1,)), pay=lambda values: -values[0])
    assert fitness() == -15
    task = make_task("Own-v0")
    assert {Echo, gym.wrappers.TimeLimit} <= {
        part for part in task.own_code() if isinstance(part, type)
    }
    assert task.own_code()[1]["pay"]([2]) == -2


SCRIPT = """
import gymnasium as gym, numpy as np
from gymnasium.envs.registration import WrapperSpec

class Paid(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def __init__(self, pay): self.pay = pay
    def reset(self, seed=None, options=None): return 0, {}
    def step(self, action): return 0, self.pay(), True, False, {}

class Doubled(gym.RewardWrapper):
    def reward(self, reward): return 2 * reward

doubled = WrapperSpec("Doubled", "__main__:Doubled", {})
gym.register("Paid-v0", "__main__:Paid", kwargs={"pay": lambda: np.array([3.0])})
gym.register("Doubled-v0", lambda: gym.make("Paid-v0"), additional_wrappers=(doubled,))
"""


def test_the_workers_of_compare_get_a_scripts_own_ids(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    monkeypatch.setattr("evolvarium.experiments.reporting.page.write_report", lambda *_: None)
    exec(SCRIPT, vars(sys.modules["__main__"]))
    plan = {"task": "Doubled-v0", "methods": ["cma-mlp"], "replicates": 1, "generations": 1}
    try:
        results = evolvarium.compare(plan | {"population": 4}, tmp_path, workers=1)
    finally:
        del gym.registry["Paid-v0"], gym.registry["Doubled-v0"]
    assert [row["held_out"] for row in results.rows] == [6], results.failures


class Fragile(gym.Wrapper):
    def __init__(self, observation=0.0, reward=0.0, seeds=range(2**31)):
        super().__init__(Echo())
        self.faults, self.seeds = (np.float32([observation]), reward), seeds

    def reset(self, *, seed=None, options=None):
        self.steps, Fragile.seed = 0, seed
        self.is_faulty = seed in self.seeds
        return super().reset(seed=seed)

    def step(self, action):
        self.steps += 1
        outcome = super().step(action)
        return (*self.faults, *outcome[2:]) if self.is_faulty and self.steps == 2 else outcome


@pytest.mark.parametrize(
    ("purpose", "seeds"),
    [
        ("training", range(2**31)),
        ("validation", [narrowed(episode_seed(Purpose.VALIDATION, 3))]),
        ("test", [narrowed(episode_seed(Purpose.TEST, 70))]),
    ],
)
@pytest.mark.parametrize("fault", ["observation", "reward"])
def test_nan_is_reported_with_the_seed_that_repeats_it(registered, fault, purpose, seeds):
    env_id = registered(lambda: Fragile(**{fault: np.nan}, seeds=seeds))
    with pytest.raises(evolvarium.NotFiniteError, match=fault) as raised:
        quickly_trained(env_id)
    assert f"at step 2 of the {purpose} episode with seed {Fragile.seed}." in str(raised.value)


@pytest.mark.parametrize(
    ("fault", "steps"),
    [({"reward": np.nan}, 3), ({"observation": np.inf}, 3), ({"observation": np.inf}, 2)],
)
def test_reinforcement_learning_stops_at_what_it_cannot_learn_from(registered, fault, steps):
    seeds = []

    class ThirdEpisode:
        def __contains__(self, seed):
            seeds.append(seed)
            return len(seeds) == 3

    env_id = registered(lambda: Fragile(**fault, seeds=ThirdEpisode()), steps)
    with pytest.raises(evolvarium.NotFiniteError, match=next(iter(fault))) as raised:
        evolvarium.train("ppo", env_id, steps=20, slots=1)
    assert f"at step 2 of the training episode with seed {seeds[2]}." in str(raised.value)
