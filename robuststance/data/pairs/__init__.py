"""Debates, the pairs drawn from them, and their splits."""
