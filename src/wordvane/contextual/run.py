"""One run of a Transformer's training: its network, optimizer and data, and how far it has come."""

import math
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wordvane.contextual.batches import Batch, Batches
from wordvane.contextual.network import Network
from wordvane.contextual.optimizer import Optimizer
from wordvane.contextual.own import OwnEncoder, load_arrays, to_arrays
from wordvane.contextual.pieces import Pieces
from wordvane.contextual.settings import Settings
from wordvane.corpus.corpus import Corpus
from wordvane.errors import TrainingError
from wordvane.training.core.checkpoints import Arrays, Checkpoints
from wordvane.version import __version__

_BUDGETS = ("minutes", "epochs")  # the settings that may change when a run is resumed
_WARM_UP_STEPS = 20  # in which the learning rate rises
_DECAY_SHARE = 0.7  # the last share of the run, in which the learning rate falls to zero
_DIVERGED = 5  # a loss of so many times that of a uniform guess


class Validation(NamedTuple):
    """One measurement of the held-out loss. A model's file stores it under these names."""

    steps: int  # taken before it
    loss: float  # the mean training loss since the last validation
    held_out_loss: float


def _identify(checkpoints: Checkpoints, corpus: Corpus, settings: Settings, seed: int) -> None:
    """Tell the checkpoints what must not change when the run is resumed."""
    checkpoints.identify({"wordvane": __version__, "the corpus": corpus.summary.identity, "method": "transformer"})
    fixed_settings = {name: value for name, value in asdict(settings).items() if name not in _BUDGETS}
    checkpoints.identify(fixed_settings | {"seed": seed})


def _pieces_for(corpus: Corpus, size: int, checkpoints: Checkpoints) -> Pieces:
    """Learn the word pieces. A resumed run keeps its own, which another version of `tokenizers` might not learn."""
    has_items = corpus.tokenizer is not None and corpus.tokenizer.kind == "items"
    whole = has_items or isinstance(corpus.words[0], int)
    saved_pieces = checkpoints.saved_identity("vocabulary")
    pieces = Pieces(saved_pieces, whole) if saved_pieces else Pieces.learn(corpus.words, corpus.counts, size, whole)
    checkpoints.identify({"vocabulary": pieces.pieces})
    return pieces


class Run:
    """A masked language model in training (Devlin et al. 2019). It resumes from the checkpoint, if there is one.

    Attributes:
        steps: The steps taken, over all parts of a resumed run.
        seconds: The time that they took. The caller keeps the clock.
        history: The validations so far.
    """

    def __init__(self, corpus: Corpus, settings: Settings, checkpoints: Checkpoints, *, seed: int, device: Any) -> None:
        _identify(checkpoints, corpus, settings, seed)
        self.settings = settings
        self.checkpoints = checkpoints
        self._corpus = corpus
        self._seed = seed
        self._device = device

        self._pieces = _pieces_for(corpus, settings.pieces, checkpoints)
        self._batches = Batches(corpus, self._pieces, settings.window, seed)
        self._held_out_batches = self._batches.held_out_batches(settings.batch)
        self._max_steps = math.ceil(settings.epochs * self._batches.windows_per_epoch / settings.batch)

        # The output bias starts as the log of each piece's smoothed frequency, the best guess without a context.
        self._network = Network(len(self._pieces), settings)
        counts = self._batches.counts + 1
        self._network.prior.data[:] = torch.from_numpy(np.log(counts / counts.sum()))
        self._optimizer = Optimizer(self._network.to(device))

        self.steps = 0
        self.seconds = 0.0
        self.history: list[Validation] = []
        self._recent_losses: list[float] = []  # of the steps since the last validation
        self._best_weights = to_arrays(self._network.state_dict(), "best.")
        self._restore()

    def _checkpoint_arrays(self) -> Arrays:
        """Return copies of the weights and of the optimizer's state, and the best weights themselves."""
        weights = to_arrays(self._network.state_dict(), "network.")
        return weights | to_arrays(self._optimizer.state, "optimizer.") | self._best_weights

    def _restore(self) -> None:
        """Take over the checkpoint's weights and progress, if there is one."""
        arrays = self._checkpoint_arrays()
        state = self.checkpoints.restore(arrays)
        if not state:
            return
        try:
            load_arrays(self._network.state_dict(), arrays, "network.")
            load_arrays(self._optimizer.state, arrays, "optimizer.")
            self.steps = state["steps"]
            self.seconds = state["seconds"]
            self.history = [Validation(*validation) for validation in state["history"]]
            self._recent_losses = state["recent_losses"]
        except (KeyError, ValueError) as error:
            raise self.checkpoints.mismatch_error() from error

    def save_checkpoint(self) -> None:
        """Write all that is needed to resume. The batches need nothing, as they follow from the seed and the step."""
        state = {
            "steps": self.steps,
            "seconds": self.seconds,
            "history": self.history,
            "recent_losses": self._recent_losses,
        }
        self.checkpoints.save(state, self._checkpoint_arrays())

    @property
    def share_done(self) -> float:
        """The share of the budget that is used: of time or of steps, whichever is more."""
        return max(self.seconds / 60 / self.settings.minutes, self.steps / self._max_steps)

    def _learning_rate(self) -> float:
        """Return the next step's learning rate, on a linear schedule of warm-up, plateau and decay."""
        warm_up = (self.steps + 1) / _WARM_UP_STEPS
        decay = max(0, 1 - self.share_done) / _DECAY_SHARE
        return self.settings.lr * min(1, warm_up, decay)

    def _loss(self, batch: Batch) -> Tensor:
        """Return the mean cross-entropy of the network's guesses for the batch's masked pieces."""
        ids, masked, targets = (torch.from_numpy(array).to(self._device) for array in batch)
        return functional.cross_entropy(self._network(ids, masked), targets)

    def step(self) -> None:
        """Train on the next batch."""
        settings = self.settings
        loss = self._loss(self._batches.training_batch(self.steps, settings.batch, settings.mask))
        if not loss.item() < _DIVERGED * math.log(len(self._pieces)):  # NaN too
            raise TrainingError(
                f"Training diverged. The learning rate {settings.lr:g} is too high; try `lr={settings.lr / 4:g}`."
            )
        loss.backward()
        self._optimizer.step(self.steps + 1, self._learning_rate())
        self.steps += 1
        self._recent_losses.append(loss.item())

    def validate(self) -> None:
        """Measure the held-out loss, if a step was taken since the last time, and remember the best weights."""
        if not self._recent_losses:
            return
        with torch.no_grad():
            losses = [self._loss(batch).item() for batch in self._held_out_batches]
        held_out_loss = float(np.average(losses, weights=[len(batch.masked) for batch in self._held_out_batches]))
        if not self.history or held_out_loss < self._best_held_out_loss():
            self._best_weights = to_arrays(self._network.state_dict(), "best.")
        self.history.append(Validation(self.steps, float(np.mean(self._recent_losses)), held_out_loss))
        self._recent_losses = []

    def _best_held_out_loss(self) -> float:
        return min(validation.held_out_loss for validation in self.history)

    def finish(self) -> OwnEncoder:
        """Return the encoder with the weights of the best validation. The run cannot go on after that."""
        load_arrays(self._network.state_dict(), self._best_weights, "best.")
        summary = self._corpus.summary
        record = {
            "seed": self._seed,
            "corpus": asdict(summary) | {"notes": list(summary.notes)},
            "pieces": len(self._pieces),
            "weights": sum(weight.numel() for weight in self._network.parameters()),
            "epochs": self.steps * self.settings.batch / self._batches.windows_per_epoch,
            "history": [validation._asdict() for validation in self.history],
            "held_out_loss": self._best_held_out_loss(),
        }
        return OwnEncoder(
            network=self._network,
            pieces=self._pieces,
            tokenizer=self._corpus.tokenizer,
            settings=self.settings,
            record=record,
            device=self._device,
        )
