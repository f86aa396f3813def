"""A vector for each text: the weighted mean of its tokens' vectors.

rules.py             each token's *record*: its weighted vector, and tallies. A text's vector comes from their sum
plain.py             sums them with NumPy, for small jobs
compiled.py          does so with the reader and the kernels of `Corpus.read`, for large ones. Its parts are
                     compiled_reader.py, compiled_tokens.py and compiled_phrases.py
embedder.py          chooses between the two, and shares the batches among threads
batches.py           checks the texts, and cuts them into batches
streaming.py         reads files, tables and corpora in batches
api.py               what `Embeddings.embed` calls
"""

from typing import Literal

TextPooling = Literal["mean", "frequency"]
