"""Train FC4 networks on labelled images."""

from .loop import train
from .recipe import Recipe

__all__ = ["Recipe", "train"]
