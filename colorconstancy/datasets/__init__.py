"""Labelled images, listed in a labels.csv."""

from .labels import read_labels
from .sample import Sample

__all__ = ["Sample", "read_labels"]
