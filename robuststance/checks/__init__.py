"""Correctness checks: each gives a reason to reject a variant, or None."""
