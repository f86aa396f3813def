"""From text to words: tokenizing, Chinese, the layout of lines, phrases and vocabularies. Nothing here needs Numba."""
