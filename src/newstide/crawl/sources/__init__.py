"""One module for each `kind` of source, named after it."""
