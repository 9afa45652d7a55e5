"""Limits and baselines that a run must hold."""
