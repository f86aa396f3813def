"""GloVe on a Dask cluster, by stratified SGD."""
