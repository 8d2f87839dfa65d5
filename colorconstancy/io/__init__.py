"""Estimate and balance JPEG, PNG, TIFF and camera raw files. This needs the ``io`` extra."""

from ._batch import Failure, balance_files, estimate_files, find_images
from ._bayer import bayer_to_rgb, estimate_bayer
from ._formats import read, write
from ._picture import MAX_PIXELS, Picture
from ._single import Result, balance, estimate

__all__ = [
    "MAX_PIXELS",
    "Failure",
    "Picture",
    "Result",
    "balance",
    "balance_files",
    "bayer_to_rgb",
    "estimate",
    "estimate_bayer",
    "estimate_files",
    "find_images",
    "read",
    "write",
]
