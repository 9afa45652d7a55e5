"""Paraphrases by a model: the shipped one, or the user's own."""
