"""Where articles and language data come from."""
