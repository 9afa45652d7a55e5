"""Attacks that exchange single words."""
