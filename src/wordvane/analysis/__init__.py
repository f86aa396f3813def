"""Looking into a model: maps, groups and axes of words, example sentences, and the alignment of two models."""
