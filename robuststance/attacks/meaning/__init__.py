"""Attacks that frame, reword or negate a text."""
