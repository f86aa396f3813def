"""Vectors as a matrix with a key for each row: NumPy's .npy and .npz, and Parquet.

    numpy_reader.py, parquet_reader.py      reading. They ask roles.py which array or column holds what
    writing.py                              writing, a `VectorBatch` (batches.py) at a time, through:
    numpy_writer.py, parquet_writer.py
    names.py                                the name of the file that has a .npy file's keys
    npy.py                                  the header and the numbers of one array

A column holds strings or integers, but a model's keys may be both. They are then written as strings, beside a column
`is_integer`.
"""
