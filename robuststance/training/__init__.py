"""Training stance and same-side classifiers. torch is imported once the data has been checked."""

from robuststance.training.tasks import train_s3c, train_stance

__all__ = ["train_s3c", "train_stance"]
