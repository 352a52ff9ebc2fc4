"""Cleaning, tokens, the n-gram vocabulary and duplicates. No I/O."""
