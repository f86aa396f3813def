"""The settings of SVD."""

from typing import Literal

from wordvane._util.settings import Auto, setting, settings_class
from wordvane.training.settings import CountMethod, Implementation, centre_setting


@settings_class
class SVD(CountMethod):
    """The truncated singular value decomposition U S V' of weighted counts. The word vectors are U S ** exponent.

    By default it factorizes the PPMI of words and their neighbours (Levy, Goldberg and Dagan 2015). With documents
    for contexts, it is latent semantic analysis (Deerwester et al. 1990). The weighted matrix must fit in memory.

    Raises:
        SettingsError: If a value is out of range, or does not apply with the others.

    Example:
        >>> model = wv.train("corpus.txt", wv.SVD(dim=10, window=2))
        >>> len(model.training.matrix.singular_values)
        10
    """

    name = "svd"
    implementation = Implementation(
        defaults="wordvane.training.svd.defaults:defaults_for",
        fit="wordvane.training.svd.fit:fit",
        engines={},
    )

    centre: bool = centre_setting(False)
    contexts: Literal["words", "documents"] = setting(
        "words", "The matrix's columns: neighbouring words, or documents (the corpus's units), which is LSA."
    )
    weighting: Literal["ppmi", "log", "raw", "log-entropy"] | Auto = setting(
        None, "What the cells hold. 'log' is log(1 + count).", default_text="ppmi; log-entropy for documents"
    )
    smoothing: float | Auto = setting(
        None, "PPMI raises the contexts' counts to this power.", low=0, high=1, default_text="0.75"
    )
    shift: float | Auto = setting(
        None, "PPMI subtracts the logarithm of this from each cell.", low=1, high=1e6, default_text="1"
    )
    exponent: float | Auto = setting(
        None,
        "The vectors are scaled by the singular values to this power.",
        low=0,
        high=2,
        default_text="0.5; 1 for documents",
    )
    iterations: int = setting(
        5, "The solver's power iterations. More make the smaller singular values more exact.", low=0, high=1_000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        is_ppmi = self.weighting == "ppmi" or (self.weighting is None and self.contexts == "words")
        if not is_ppmi:
            self._require_unset(("smoothing", "shift"), "the ppmi weighting")
        if self.contexts == "documents":
            self._require_unset(("window", "weights", "sample", "memory"), "word contexts, not to documents")
            self._require_input_vectors("With documents for contexts, words have no context vectors")


METHODS = [SVD]
