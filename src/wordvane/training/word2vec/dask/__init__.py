"""Skip-gram and CBOW on a Dask cluster."""
