"""Recommending items from users' histories.

- api.py has `recommend`.
- histories.py turns the histories that a user gives into rows of a model.
- recommender.py makes a query of each history, and finds its best items.
"""
