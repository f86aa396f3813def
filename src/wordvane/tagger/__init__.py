"""A window tagger for named entities."""

from wordvane.tagger.conll import read_tagged
from wordvane.tagger.scores import EntityScore
from wordvane.tagger.settings import Settings
from wordvane.tagger.tagger import Entity, Tagger, load
from wordvane.tagger.training import train

__all__ = ["Entity", "EntityScore", "Settings", "Tagger", "load", "read_tagged", "train"]
