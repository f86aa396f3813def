"""Reading, counting and training on the workers of a Dask cluster.

The work is divided among a fixed number of logical workers, known by their ranks, and each rank's tasks run on one of
Dask's workers. Every task is a pure function. So when a worker is lost, its ranks move to others and the tasks are run
again.

From the top down:

    engine          trains round after round. A method's own `dask` folder says what a round is
    reading         has the workers read the `files`, and gives a `sharded_corpus`, whose ids lie in `shards`
    worker_group    runs `tasks` by rank, on the `workers` that the cluster has at the time
    client          connects to the `scheduler`
"""
