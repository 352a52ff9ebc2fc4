"""Topic models, their kernels and their evaluation. No I/O."""
