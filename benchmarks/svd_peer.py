"""PPMI and SVD by NumPy and scikit-learn, on wordvane's counts: svd_peer.py CORPUS OUTPUT THREADS"""

import sys

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

import wordvane as wv

corpus, output, threads = sys.argv[1:]
counts = wv.Cooccurrence.count(corpus, window=10, weights="distance", min_count=5, threads=int(threads))
matrix, smoothed = counts.matrix, counts.totals**0.75
with np.errstate(divide="ignore"):
    for_words, for_contexts = np.log(counts.totals, dtype="f4"), np.log(smoothed / smoothed.sum(), dtype="f4")
pmi = np.log(matrix.data, dtype="f4") - np.repeat(for_words, np.diff(matrix.indptr)) - for_contexts[matrix.indices]
ppmi = csr_array((np.maximum(pmi, 0), matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)
ppmi.eliminate_zeros()
left, values, _ = randomized_svd(ppmi, 100, n_iter=5, random_state=1)
wv.Embeddings(counts.words, left * np.sqrt(values)).save(output)
