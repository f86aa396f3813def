"""Callbacks for training, where `gensim.models.callbacks` has them."""

from typing import Any

__all__ = ["CallbackAny2Vec"]


class CallbackAny2Vec:
    """The base of a callback, which does nothing. Override the events that you want.

    Example:
        >>> from wordvane.gensim.models.callbacks import CallbackAny2Vec
        >>> class LossLogger(CallbackAny2Vec):
        ...     def on_epoch_end(self, model):
        ...         losses.append(model.get_latest_training_loss())
        >>> losses = []
        >>> sentences = [["the", "cat", "sat"]] * 5
        >>> model = wv.gensim.Word2Vec(sentences, epochs=3, compute_loss=True, callbacks=[LossLogger()])
        >>> len(losses)
        3
    """

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch.

        Args:
            model: The `Word2Vec` or `FastText` that is trained. It has its vocabulary.

        Example:
            >>> class Announcer(wv.gensim.models.callbacks.CallbackAny2Vec):
            ...     def on_train_begin(self, model):
            ...         print(len(model.wv), "words")
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]] * 5, callbacks=[Announcer()])
            3 words
        """

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch.

        Args:
            model: The `Word2Vec` or `FastText` that is trained.

        Example:
            >>> class Announcer(wv.gensim.models.callbacks.CallbackAny2Vec):
            ...     def on_epoch_begin(self, model):
            ...         print("starting")
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]] * 5, epochs=2, callbacks=[Announcer()])
            starting
            starting
        """

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch.

        Args:
            model: The `Word2Vec` or `FastText` that is trained. It can be queried and saved as it stands.

        Example:
            >>> class Saver(wv.gensim.models.callbacks.CallbackAny2Vec):
            ...     def on_epoch_end(self, model):
            ...         model.save("latest.model")
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]] * 5, epochs=2, callbacks=[Saver()])
        """

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch.

        Args:
            model: The `Word2Vec` or `FastText` that was trained.

        Example:
            >>> class Announcer(wv.gensim.models.callbacks.CallbackAny2Vec):
            ...     def on_train_end(self, model):
            ...         print("trained for", model.epochs, "epochs")
            >>> model = wv.gensim.Word2Vec([["the", "cat", "sat"]] * 5, callbacks=[Announcer()])
            trained for 5 epochs
        """
