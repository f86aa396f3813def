"""Compiled loops over arrays. They know nothing of words or files, and check no bounds: their callers do."""
