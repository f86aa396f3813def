"""Reading and tokenizing text. Nothing here needs Numba."""
