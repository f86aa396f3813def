"""The models that the explorer shows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wordvane.contextual.model import Contextual
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.senses.atoms import Atoms
from wordvane.senses.prototypes import Prototypes
from wordvane.text.vocabulary import as_key

if TYPE_CHECKING:
    from wordvane.tagger.tagger import Tagger


@dataclass
class ModelRegistry:
    """The open models of each sort, by the names that the page shows. An empty name asks for the first."""

    models: dict[str, Embeddings] = field(default_factory=dict)
    senses: dict[str, Prototypes | Atoms] = field(default_factory=dict)
    transformers: dict[str, Contextual] = field(default_factory=dict)
    taggers: dict[str, "Tagger"] = field(default_factory=dict)

    @staticmethod
    def can_show(model: object) -> bool:
        """Return whether the page has a view for such a model."""
        if isinstance(model, Embeddings | Prototypes | Atoms | Contextual):
            return True
        from wordvane.tagger.tagger import Tagger  # only now, since it imports Numba

        return isinstance(model, Tagger)

    def add(self, name: str, model: "Embeddings | Prototypes | Atoms | Contextual | Tagger") -> None:
        """Put a model with the others of its sort."""
        if isinstance(model, Embeddings):
            self.models[name] = model
        elif isinstance(model, Contextual):
            self.transformers[name] = model
        elif isinstance(model, Prototypes | Atoms):
            self.senses[name] = model
        else:
            self.taggers[name] = model

    def ensure_word_vectors(self) -> None:
        """If no word vectors were added, use those inside the senses and Transformers. Most views need some."""
        if not self.models:
            self.models = {name: senses.single for name, senses in self.senses.items()}
            self.models |= {name: transformer.embeddings for name, transformer in self.transformers.items()}
        if not self.models:
            raise SettingsError("The explorer needs word vectors. Name a model beside the tagger.")

    def model(self, name: str) -> Embeddings:
        """Return the word vectors of that name."""
        if name and name not in self.models:
            raise SettingsError(f"No model {name!r} is open. There are: {', '.join(self.models)}.")
        return self.models[name or next(iter(self.models))]

    def transformer(self, name: str) -> Contextual:
        """Return the Transformer of that name."""
        if not self.transformers or (name and name not in self.transformers):
            raise SettingsError(f"No Transformer {name!r} is open. Start the explorer with --contextual MODEL.")
        return self.transformers[name or next(iter(self.transformers))]

    def models_with(self, word: str) -> list[str]:
        """Return the names of the word vectors that have the word."""
        return [name for name, model in self.models.items() if as_key(model, word) in model]
