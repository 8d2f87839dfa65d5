from .cascade import CascadeFC4
from .inference import Analysis, analyze, estimate
from .model import Model, load, save
from .pooling import Prediction, confidence_weighted_pool
from .registry import available_weights
from .squeezenet import SqueezeNetFC4

__all__ = [
    "Analysis",
    "CascadeFC4",
    "Model",
    "Prediction",
    "SqueezeNetFC4",
    "analyze",
    "available_weights",
    "confidence_weighted_pool",
    "estimate",
    "load",
    "save",
]
