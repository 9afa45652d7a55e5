"""Continues a classifier's training on variants of its data, and measures what that did."""
