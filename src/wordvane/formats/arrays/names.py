"""The names of these files. Importing this needs no NumPy."""

import re

_NPY_ENDING = re.compile(r"\.npy(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


def ids_file_name(matrix_name: str, ending: str = ".json") -> str:
    """Return the name of the file that has the keys of a .npy file: vectors.ids.json for vectors.npy."""
    return f"{_NPY_ENDING.sub('', matrix_name)}.ids{ending}"
