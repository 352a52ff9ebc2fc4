"""Topics as directions among sentence embeddings, for short texts."""
