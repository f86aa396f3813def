"""All that training asks of the GPU's kernels."""

from wordvane.kernels.gpu.applying import apply
from wordvane.kernels.gpu.glove import fit_strips
from wordvane.kernels.gpu.subwords import settle
from wordvane.kernels.gpu.word2vec import learn_pairs, pool, spread

__all__ = ["apply", "fit_strips", "learn_pairs", "pool", "settle", "spread"]
