from wordvane.training.core.defaults import resolve as complete  # TRANSITION

__all__ = ["complete"]
