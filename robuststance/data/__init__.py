"""Files and in-memory tables to Examples: formats, column roles, labels, pairs and splits."""

from robuststance.data.dataset import read_dataset

__all__ = ["read_dataset"]
