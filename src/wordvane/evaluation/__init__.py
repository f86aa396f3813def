"""Scoring models against people's judgements, and on tasks that use their vectors.

There are four entry points, each in its own module:

- `evaluate` scores one model on pairs of words or of sentences, analogies, or words in context.
- `classify` (classification.py) scores it by a linear classifier of texts.
- `hit_rate` (next_item.py) scores it as a recommender of items.
- `compare` (comparison.py) scores several models on the same items, and tests their differences.
"""
