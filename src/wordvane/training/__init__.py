"""Training: `api.py` is the way in, and each method has a folder. CONTRIBUTING.md shows how to add one."""
