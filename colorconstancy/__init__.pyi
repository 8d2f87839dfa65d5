from . import color, datasets, fc4, metrics, statistical, training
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
    "metrics",
    "set_num_threads",
    "statistical",
    "training",
    "white_balance",
]
