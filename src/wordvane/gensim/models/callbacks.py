"""As `gensim.models.callbacks`."""

from typing import Any


class CallbackAny2Vec:
    """Override the events that you want."""

    def on_train_begin(self, model: Any) -> None: ...

    def on_epoch_begin(self, model: Any) -> None: ...

    def on_epoch_end(self, model: Any) -> None: ...

    def on_train_end(self, model: Any) -> None: ...
