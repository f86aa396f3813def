"""Loops over arrays, which Numba compiles. They know nothing of words or files.

`wordvane.reference` has the same algorithms in plain NumPy, so read that first. Where a kernel departs from the
textbook, its docstring says how.

Skip-gram and CBOW go through four files, each of which calls the next:

    word2vec.py     for each window, which input rows meet which output rows
    objectives.py   one step of gradient descent on those rows
    tiles.py        the three operations of a step: score, sigmoid and update
    vector.py       the SIMD instructions that those are written in

The other files are:

    jit.py          the decorators that compile and cache a kernel
    sampling.py     subsampling, windows and negatives
    subwords.py     fastText's n-gram rows
    ngram_sums.py   from a word's bytes to the sum of its n-grams' rows
    merging.py      merging the changes of workers that trained their own copies of rows
    counting.py     co-occurrence counts
    glove.py        GloVe's steps
    sparse.py       the sparse product that SVD spends its time in
    pretokens.py    from the bytes of a text to ids
    simple_words.py the words of pre-tokens that need no tokenizer
    prose.py        another tool's keys in prose
    pooling.py      the mean of each text's vectors
    spellings.py    hashed spellings, for pooling by frequency
    pieces.py       a static model's word pieces, through piece_symbols.py, piece_table.py, and one of wordpiece.py,
                    unigram.py and byte_pairs.py
    piece_means.py  the mean of each text's pieces
    storing.py      counting and renumbering a corpus's ids
    sequences.py    hashes of documents, and phrases
    nearest.py      the nearest rows to each of many queries
    senses.py       contexts, clusters and sparse codes, for word senses
    crf.py          the tagger's conditional random field
    transport.py    the earth mover's distance
    gpu/            Triton's kernels

All kernels follow the same rules:

- They check no bounds and allocate nothing. The caller checks the arguments, and owns the results and scratch space.
- A table's rows are padded with zeros to whole cache lines. `dim` is a row's real length, and `stride` its padded one.
- Hot loops sometimes count with a boolean, as in `count += is_wanted`. That is on purpose: a branch on a random
  condition would often be mispredicted.
"""
