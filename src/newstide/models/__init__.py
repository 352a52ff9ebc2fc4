"""Topic models: one protocol, and a folder for each kind. No I/O."""
