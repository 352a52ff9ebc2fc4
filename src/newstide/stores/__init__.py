"""Where articles and artifacts are kept."""
