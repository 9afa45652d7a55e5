"""Files and in-memory tables to Examples: formats, column roles, labels, pairs and splits."""

from robuststance.data.dataset import read_dataset
from robuststance.data.files.formats import read_table
from robuststance.data.files.table import Table

__all__ = ["Table", "read_dataset", "read_table"]
