"""Opening models of any format, and writing other tools' formats.

    loading.py      `wordvane.load`. It asks sniffing.py what a file is, and calls that format's reader
    exporting.py    `wordvane.export` and `wordvane.lost_in`

    word2vec_text.py, decimals.py           word2vec's and GloVe's text, and fastText's .vec
    word2vec_binary.py, binary_keys.py      word2vec's binary format
    fasttext_*.py                           fastText's .bin and .ftz
    gensim_reader.py, pickles.py            gensim's .model and .kv
    arrays/                                 NumPy's .npy and .npz, and Parquet
    projector.py                            TensorBoard's projector

A reader takes its bytes from a `Stream` (stream.py), wherever they lie (locations.py), and ends with the checks and
repairs of assembly.py. A writer gets its keys' bytes from keys.py.

To read a new format, write its reader, and add a case to `sniffing.detect_format` and to `loading._read_stream`.
To write one, add it to `Format`, `export`, `check_export` and `lost_in` in exporting.py.
"""
