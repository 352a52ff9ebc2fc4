"""A researcher's own questions: search, queries as lines, and subjects learnt from checks."""
