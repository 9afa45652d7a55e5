"""Attacks by someone who wants a message to get past a filter, and still be read."""
