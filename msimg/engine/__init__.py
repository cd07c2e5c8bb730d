"""Where work runs and where its intermediate results lie: threads and memory, or Dask and disk."""
