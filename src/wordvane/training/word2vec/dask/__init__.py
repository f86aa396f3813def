"""Skip-gram and CBOW on a Dask cluster, by local SGD."""
