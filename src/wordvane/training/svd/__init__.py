"""Truncated SVD of counts: PPMI (Levy, Goldberg and Dagan 2015) and LSA (Deerwester et al. 1990)."""
