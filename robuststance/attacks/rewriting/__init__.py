"""Paraphrases by the user's own language model."""
