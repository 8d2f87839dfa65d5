"""Labelled images, listed in a labels.csv."""

from .gray_card import label_gray_cards
from .labels import read_labels, write_labels
from .official import LAYOUTS, prepare
from .sample import Sample

__all__ = ["LAYOUTS", "Sample", "label_gray_cards", "prepare", "read_labels", "write_labels"]
