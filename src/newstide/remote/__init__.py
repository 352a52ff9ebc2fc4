"""What an AWS Batch or Dask worker runs, and how it is asked to."""
