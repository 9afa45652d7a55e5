"""Attacks: what they are made of, their names, and the suites that group them."""
