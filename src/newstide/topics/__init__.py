"""Top terms, curation and matching across fits."""
