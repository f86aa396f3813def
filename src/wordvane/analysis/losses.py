"""A model's loss over its training."""

from typing import Any, NamedTuple

from wordvane.errors import SettingsError


class LossCurve(NamedTuple):
    name: str
    epochs: list[float]
    losses: list[float]


def loss_curves(model: Any) -> list[LossCurve]:
    """One for word vectors; a Transformer has its held-out loss too. Empty if the model keeps no losses."""
    if history := getattr(model, "facts", {}).get("history"):
        epochs = [check["steps"] / history[-1]["steps"] * model.facts["epochs"] for check in history]
        keys = {"training": "loss", "held out": "held_out_loss"}
        return [LossCurve(name, epochs, [check[key] for check in history]) for name, key in keys.items()]
    if not hasattr(model, "training") and not hasattr(model, "facts"):
        raise SettingsError(f"Expected word vectors or a Transformer, not a {type(model).__name__}.")
    record = getattr(model, "training", None)
    known = {epoch: loss for epoch, loss in enumerate(record.losses if record else (), 1) if loss is not None}
    return [LossCurve("training", list(known), list(known.values()))] if known else []
