"""The formulas behind wordvane, in plain NumPy."""

__all__: list[str] = []
