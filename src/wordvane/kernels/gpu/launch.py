"""All that training asks of the GPU's kernels."""

from wordvane.kernels.gpu.glove import fit_strips
from wordvane.kernels.gpu.optimizer import apply_changes
from wordvane.kernels.gpu.subwords import sync_subwords
from wordvane.kernels.gpu.word2vec import average_contexts, fit_pairs, scatter_to_contexts

__all__ = ["apply_changes", "average_contexts", "fit_pairs", "fit_strips", "scatter_to_contexts", "sync_subwords"]
