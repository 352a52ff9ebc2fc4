"""From APIs to articles."""
