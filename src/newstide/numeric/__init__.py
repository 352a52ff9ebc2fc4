"""Arrays, threads, and what kernels are built from."""
