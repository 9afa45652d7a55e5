"""Bytes to rows, a file for each format."""
