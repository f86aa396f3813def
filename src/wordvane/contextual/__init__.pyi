from .attention import Attention as Attention
from .loading import load as load
from .model import Contextual as Contextual
from .model import WordVectors as WordVectors
from .nearest import Occurrence as Occurrence
from .settings import Settings as Settings
from .training import train as train
