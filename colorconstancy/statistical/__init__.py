"""Methods that need no training. Each takes the keywords of `estimate_illuminant`."""

from ._bright_pixels import bright_pixels
from ._gray_world import general_gray_world, gray_edge, gray_world, shades_of_gray, white_patch
from ._grayness_index import grayness_index
from ._pca import pca

__all__ = [
    "bright_pixels",
    "general_gray_world",
    "gray_edge",
    "gray_world",
    "grayness_index",
    "pca",
    "shades_of_gray",
    "white_patch",
]
