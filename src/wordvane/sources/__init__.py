"""Reading what users bring: files, encodings, tables, word lists and labelled rows. Nothing here needs Numba."""
