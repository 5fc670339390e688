from . import analysis as analysis
from . import maths as maths
from .analysis.explanation import analyze as analyze
from .controllers.genes import Genes as Genes
from .core.body import Actuator as Actuator
from .core.body import Body as Body
from .core.body import Sensor as Sensor
from .core.body import Side as Side
from .core.encoding import Encoding as Encoding
from .core.errors import InputError as InputError
from .core.errors import NotFiniteError as NotFiniteError
from .core.offers import Demo as Demo
from .core.policy import Gauge as Gauge
from .core.policy import Policy as Policy
from .core.python_world import PythonWorld as PythonWorld
from .core.search import Search as Search
from .core.task import Task as Task
from .envs.adapters.pettingzoo_env import parallel_env as parallel_env
from .envs.compiled_task import CompiledTask as CompiledTask
from .envs.foreign.pettingzoo_task import from_pettingzoo as from_pettingzoo
from .evolution.vectors import VectorEncoding as VectorEncoding
from .experiments.comparison import compare as compare
from .experiments.comparison import report as report
from .extending.conformance import check as check
from .extending.plugins import register as register
from .kernels.rules.errors import RuleError as RuleError
from .kernels.rules.plain import plain_python as plain_python
from .methods.neat import Neat as Neat
from .methods.sb3.bridge import SB3Policy as SB3Policy
from .methods.sb3.bridge import from_sb3 as from_sb3
from .methods.sb3.bridge import sb3_env as sb3_env
from .papers.reproduction import reproduce as reproduce
from .simulation.scores import Scores as Scores
from .training.champion import TrainedPolicy as TrainedPolicy
from .training.champion import load as load
from .training.champion import save as save
from .training.controller import Controller as Controller
from .training.evaluation import evaluate as evaluate
from .training.evolutionary import EncodedMethod as EncodedMethod
from .training.method import Method as Method
from .training.objective import Objective as Objective
from .training.objective import objective as objective
from .training.result import Run as Run
from .training.result import RunSoFar as RunSoFar
from .training.train import train as train
from .viewing.canvas import Canvas as Canvas
from .viewing.recording import record as record
from .viewing.watching import watch as watch

__version__: str
ENV_IDS: dict[str, str]

def _register_env(task: str, env_id: str) -> None: ...
