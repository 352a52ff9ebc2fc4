"""Topics' names and terms, advice on junk and merges, curation, and matching across fits."""
