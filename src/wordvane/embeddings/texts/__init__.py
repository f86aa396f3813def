"""A vector for each text: the weighted mean of its tokens' vectors.

rules.py             each token's *record*: its weighted vector, and tallies. A text's vector comes from their sum
plain.py             sums them with NumPy, for small jobs
compiled.py          does so with the reader and the kernels of `Corpus.read`, for large ones. Its parts are
                     lines.py and the other files whose names start with compiled_
embedder.py          chooses between the two, and shares the batches among threads
batches.py           checks the texts, and cuts them into batches
streaming.py         reads files, tables and corpora in batches
interface.py         what static models and Transformers have in common with these
api.py               what `Embeddings.embed` calls
"""

from typing import Literal

TextPooling = Literal["mean", "frequency"]
