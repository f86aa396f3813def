"""What the explorer was given to show."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.senses.atoms import Atoms
from wordvane.senses.prototypes import Prototypes
from wordvane.text.vocabulary import as_key

if TYPE_CHECKING:
    from wordvane.tagger.tagger import Tagger  # it imports Numba


@dataclass
class ModelRegistry:
    """Each by the name that the page shows."""

    models: dict[str, Embeddings] = field(default_factory=dict)
    senses: dict[str, Prototypes | Atoms] = field(default_factory=dict)
    transformers: dict[str, Contextual] = field(default_factory=dict)
    taggers: dict[str, "Tagger"] = field(default_factory=dict)

    def add(self, name: str, thing: "Embeddings | Prototypes | Atoms | Contextual | Tagger") -> None:
        if isinstance(thing, Embeddings):
            self.models[name] = thing
        elif isinstance(thing, Contextual):
            self.transformers[name] = thing
        elif isinstance(thing, Prototypes | Atoms):
            self.senses[name] = thing
        else:
            self.taggers[name] = thing

    def complete(self) -> None:
        """With no word vectors, show those that the others hold."""
        if not self.models:
            self.models = {name: one.single for name, one in self.senses.items()}
            self.models |= {name: one.embeddings for name, one in self.transformers.items()}
        if not self.models:
            raise SettingsError("The explorer needs word vectors. Name a model beside the tagger.")

    def model(self, name: str) -> Embeddings:
        if name and name not in self.models:
            raise SettingsError(f"No model {name!r} is open. There are: {', '.join(self.models)}.")
        return self.models[name or next(iter(self.models))]

    def knowing(self, word: str) -> list[str]:
        """The names of the models that have the word."""
        return [name for name, model in self.models.items() if as_key(model, word) in model]

    def transformer(self, name: str) -> Contextual:
        if not self.transformers or (name and name not in self.transformers):
            raise SettingsError(f"No Transformer {name!r} is open. Start the explorer with --contextual MODEL.")
        return self.transformers[name or next(iter(self.transformers))]
