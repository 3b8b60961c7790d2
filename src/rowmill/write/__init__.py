"""Writing results: to files, streams, buckets and databases, whole or not at all."""
