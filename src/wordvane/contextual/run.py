"""The state of a Transformer's training, which a checkpoint holds."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from wordvane._io import storage
from wordvane._io.outputs import PathLike
from wordvane.contextual.batches import Batch, Batches
from wordvane.contextual.network import Network
from wordvane.contextual.optimizer import Optimizer
from wordvane.contextual.own import OwnEncoder, arrays_of, fill
from wordvane.contextual.pieces import SPECIAL, Pieces
from wordvane.contextual.settings import Settings
from wordvane.corpus.corpus import Corpus
from wordvane.errors import SettingsError, TrainingError
from wordvane.text.vocabulary import Vocabulary

_BUDGETS = ("minutes", "epochs")
_WARM_UP, _FALLING = 20, 0.7  # steps in which the rate rises; the last share of the run, in which it falls


def _identity(corpus: Corpus, settings: Settings, seed: int) -> dict[str, Any]:
    """What must not change when a run is resumed."""
    fixed = {name: value for name, value in asdict(settings).items() if name not in _BUDGETS}
    return fixed | {"seed": seed, "corpus": corpus.summary.fingerprint}


class Run:
    """`history` has, for each check, the steps done, the mean training loss since the last, and the held-out loss."""

    def __init__(self, corpus: Corpus, settings: Settings, seed: int, device: Any, checkpoint: PathLike | None) -> None:
        self._corpus, self._seed, self._device, self.settings = corpus, seed, device, settings
        self.steps, self.seconds, self.history = 0, 0.0, list[tuple[int, float, float]]()
        self._losses, self._best = list[float](), dict[str, NDArray[Any]]()
        whole = bool(corpus.tokenizer and corpus.tokenizer.kind == "items") or isinstance(corpus.words[0], int)
        saved = None if checkpoint is None else self._open(checkpoint)
        self._pieces = (
            Pieces([*SPECIAL, *map(str, Vocabulary.restored(*saved).words)], whole)
            if saved
            else Pieces.learn(corpus.words, corpus.counts, settings.pieces, whole)
        )
        self.batches = Batches(corpus, self._pieces, settings.window, seed)
        self._network, counts = Network(len(self._pieces), settings), self.batches.counts + 1
        self._network.prior.data[:] = torch.from_numpy(np.log(counts / counts.sum()))
        self._optimizer, self._tests = Optimizer(self._network.to(device)), self.batches.test(settings.batch)
        self.most_steps = math.ceil(settings.epochs * self.batches.windows / settings.batch)
        if checkpoint is not None and saved:
            self._restore(checkpoint, *saved)

    def _open(self, path: PathLike) -> storage.Contents:
        contents = storage.load(path, storage.kinds.TRANSFORMER_CHECKPOINT)
        then = contents.metadata["identity"]
        changes = [
            "the corpus is another" if name == "corpus" else f"{name} was {then.get(name)} and is now {value}"
            for name, value in _identity(self._corpus, self.settings, self._seed).items()
            if then.get(name) != value
        ]
        if changes:
            raise SettingsError(f"Cannot resume from {path}: {'; '.join(changes)}. Run it as it was, or start afresh.")
        return contents

    def _restore(self, path: PathLike, facts: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        try:
            if facts["history"]:
                fill(self._network.state_dict(), arrays, "best.")
                self._best = arrays_of(self._network.state_dict(), "best.")
            fill(self._network.state_dict(), arrays, "network.")
            fill(self._optimizer.state, arrays, "optimizer.")
            self.steps, self.seconds, self._losses = int(facts["steps"]), float(facts["seconds"]), list(facts["losses"])
            self.history = [(int(steps), float(loss), float(held_out)) for steps, loss, held_out in facts["history"]]
        except (LookupError, TypeError, ValueError) as error:
            raise storage.damaged(path, "its weights do not fit its settings") from error

    def save(self, path: PathLike) -> None:
        facts, arrays = Vocabulary(self._pieces.pieces[len(SPECIAL) :], None).stored()
        facts |= {"identity": _identity(self._corpus, self.settings, self._seed), "history": self.history}
        facts |= {"steps": self.steps, "seconds": self.seconds, "losses": self._losses}
        arrays |= arrays_of(self._network.state_dict(), "network.") | arrays_of(self._optimizer.state, "optimizer.")
        storage.save(path, storage.kinds.TRANSFORMER_CHECKPOINT, facts, arrays | self._best)

    @property
    def done(self) -> float:
        """The share of the budget that is used: of time or of steps, whichever is more."""
        return max(self.seconds / 60 / self.settings.minutes, self.steps / self.most_steps)

    def _loss(self, batch: Batch) -> Any:
        ids, gaps, answers = (torch.from_numpy(part).to(self._device) for part in batch)
        return functional.cross_entropy(self._network(ids, gaps), answers)

    def step(self) -> None:
        settings = self.settings
        loss = self._loss(self.batches.training(self.steps, settings.batch, settings.mask))
        if not loss.item() < 5 * math.log(len(self._pieces)):  # NaN too
            raise TrainingError(
                f"Training diverged. The rate {settings.lr:g} is too high; try --lr {settings.lr / 4:g}."
            )
        loss.backward()
        share = min(1, (self.steps + 1) / _WARM_UP, max(0, 1 - self.done) / _FALLING)
        self._optimizer.step(self.steps + 1, settings.lr * share)
        self.steps += 1
        self._losses.append(loss.item())

    def check(self) -> None:
        """Measure the held-out loss, if a step was taken since the last time, and remember the best weights."""
        if self._losses:
            with torch.no_grad():
                losses = [self._loss(batch).item() for batch in self._tests]
            held_out = float(np.average(losses, weights=[len(batch.gaps) for batch in self._tests]))
            if not self.history or held_out < min(loss for *_, loss in self.history):
                self._best = arrays_of(self._network.state_dict(), "best.")
            self.history.append((self.steps, float(np.mean(self._losses)), held_out))
            self._losses = []

    def finish(self) -> OwnEncoder:
        """With the weights of the best check. The run is used up."""
        fill(self._network.state_dict(), self._best, "best.")
        record = {
            "seed": self._seed,
            "corpus": asdict(self._corpus.summary) | {"notes": list(self._corpus.summary.notes)},
            "pieces": len(self._pieces),
            "weights": sum(weight.numel() for weight in self._network.parameters()),
            "epochs": self.steps * self.settings.batch / self.batches.windows,
            "history": [dict(zip(("steps", "loss", "held_out_loss"), check, strict=True)) for check in self.history],
            "held_out_loss": min(loss for *_, loss in self.history),
        }
        return OwnEncoder(self._network, self._pieces, self._corpus.tokenizer, self.settings, record, self._device)
