"""Recommending items from users' histories.

- api.py has `recommend`.
- sources.py takes histories in the forms that users give, and reader.py those in files and tables.
- histories.py turns them into rows of a model.
- recommender.py makes a query of each history, and finds its best items.
"""
