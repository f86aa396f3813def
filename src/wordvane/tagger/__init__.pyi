from .conll import read_tagged as read_tagged
from .scores import EntityScore as EntityScore
from .settings import Settings as Settings
from .tagger import Entity as Entity
from .tagger import Tagger as Tagger
from .tagger import load as load
from .training import train as train
