"""Sentence embeddings of texts, from a pretrained model."""
