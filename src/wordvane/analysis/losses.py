"""A model's loss over its training."""

from typing import Any, NamedTuple

from wordvane.errors import SettingsError


class LossCurve(NamedTuple):
    """A loss, and the epochs after which it was measured. A Transformer's epochs are fractions."""

    name: str
    epochs: list[float]
    losses: list[float]


def loss_curves(model: Any) -> list[LossCurve]:
    """Return the training loss, and for a Transformer the held-out loss too; none if the model keeps no losses.

    This layer may not import the Transformer's, so a model is known by its attributes.
    """
    if hasattr(model, "training"):
        return _word_vector_curves(model.training)
    try:
        metadata = model.metadata
    except AttributeError:
        raise SettingsError(f"Expected word vectors or a Transformer, not a {type(model).__name__}.") from None
    return _transformer_curves(metadata)


def _word_vector_curves(record: Any) -> list[LossCurve]:
    """Return the curve of a training record, which may be None. An epoch without examples has no loss."""
    all_losses = record.losses if record else ()
    loss_by_epoch = {epoch: loss for epoch, loss in enumerate(all_losses, 1) if loss is not None}
    if not loss_by_epoch:
        return []
    return [LossCurve("training", list(loss_by_epoch), list(loss_by_epoch.values()))]


def _transformer_curves(metadata: dict[str, Any]) -> list[LossCurve]:
    """Return the two curves in a Transformer's metadata. A pretrained one has no history."""
    history = metadata.get("history")
    if not history:
        return []
    total_steps = history[-1]["steps"]
    epochs = [entry["steps"] / total_steps * metadata["epochs"] for entry in history]
    return [
        LossCurve("training", epochs, [entry["loss"] for entry in history]),
        LossCurve("held out", epochs, [entry["held_out_loss"] for entry in history]),
    ]
