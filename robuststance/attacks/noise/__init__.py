"""Attacks on letters, spaces and spellings."""
