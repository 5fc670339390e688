from . import analysis as analysis
from .analysis.explanation import analyze as analyze
from .core.body import Actuator as Actuator
from .core.body import Body as Body
from .core.body import Sensor as Sensor
from .core.body import Side as Side
from .core.encoding import Encoding as Encoding
from .core.encoding import VectorEncoding as VectorEncoding
from .core.errors import InputError as InputError
from .core.policy import Gauge as Gauge
from .core.policy import Policy as Policy
from .core.search import Search as Search
from .core.task import Task as Task
from .core.world import PythonWorld as PythonWorld
from .envs.pettingzoo_face import parallel_env as parallel_env
from .experiments.comparison import compare as compare
from .experiments.comparison import report as report
from .experiments.studies.reproduction import reproduce as reproduce
from .harness.champion import TrainedPolicy as TrainedPolicy
from .harness.champion import load as load
from .harness.champion import save as save
from .harness.conformance import check as check
from .harness.evaluation import evaluate as evaluate
from .harness.methods.base import Method as Method
from .harness.methods.evolutionary import EncodedMethod as EncodedMethod
from .harness.plugins import register as register
from .harness.run import Run as Run
from .harness.sb3.bridge import SB3Policy as SB3Policy
from .harness.sb3.bridge import from_sb3 as from_sb3
from .harness.sb3.bridge import sb3_env as sb3_env
from .harness.scores import Scores as Scores
from .harness.training import train as train
from .harness.viewing.recording import record as record
from .harness.viewing.watching import watch as watch

__version__: str
ENV_IDS: dict[str, str]

def _register_env(task: str, env_id: str) -> None: ...
