"""Words with their vectors, and what can be asked of them.

`Embeddings` (embeddings.py) is the class that users hold. Its methods come in three groups, each a base class:

    lookup.py       a word's row and vector; unseen words through subwords.py and ngrams.py
    searcher.py     similarities, neighbours and analogies, through candidates.py, search.py and selection.py
    predictor.py    what word2vec saw and predicts, through sampling.py, prediction.py and huffman.py

Text vectors are in texts/, and those of static models in static/.

All that a model holds is a `ModelData` (native.py): its vocabulary, its tables (tables.py) and the record of its
training (record.py). Trainers and the readers of other tools' files build one, and call `Embeddings.from_data`.
"""
