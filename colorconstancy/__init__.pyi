from . import (
    color,
    datasets,
    fc4,
    io,
    metrics,
    nn,
    statistical,
    training,
    transforms,
    video,
    viz,
    xphoto,
)
from ._threads import get_num_threads, set_num_threads
from ._vetting import EmptyImageError
from .balance import apply_white_balance, white_balance
from .estimate import available_methods, estimate_illuminant

__version__: str

__all__ = [
    "EmptyImageError",
    "apply_white_balance",
    "available_methods",
    "color",
    "datasets",
    "estimate_illuminant",
    "fc4",
    "get_num_threads",
    "io",
    "metrics",
    "nn",
    "set_num_threads",
    "statistical",
    "training",
    "transforms",
    "video",
    "viz",
    "white_balance",
    "xphoto",
]
