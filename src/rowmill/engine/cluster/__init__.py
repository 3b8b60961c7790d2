"""Running a recipe on Dask workers.

The client and every worker build the same plan. The client's has no rows in it, and a worker's has only its share of
the files. Where the plan first needs all the rows, each worker writes its part and stops, and the client goes on from
the parts.
"""
