"""fastText on a Dask cluster."""
