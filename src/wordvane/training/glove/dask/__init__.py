"""GloVe on a Dask cluster."""
