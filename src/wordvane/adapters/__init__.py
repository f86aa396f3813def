"""The interfaces of scikit-learn and PyTorch."""
