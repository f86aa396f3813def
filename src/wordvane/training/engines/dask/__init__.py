"""Reading, counting and training on Dask's workers. Every task is a pure function, which Dask may run again."""
