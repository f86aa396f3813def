"""`wordvane.align`: one model rotated onto another, to translate words or to see which ones changed.

- fitting.py has `align`, which chooses the pairs of words that the rotation is fitted to.
- procrustes.py prepares the vectors, and solves for the rotation.
- result.py has the `Alignment` that users get. It translates by csls.py, and ranks changes by change.py.
"""

from wordvane.analysis.alignment.change import Change
from wordvane.analysis.alignment.fitting import align
from wordvane.analysis.alignment.result import Alignment, Precision

__all__ = ["Alignment", "Change", "Precision", "align"]
