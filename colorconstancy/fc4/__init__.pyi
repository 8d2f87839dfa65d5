from .baselines import corrected_moments, ffcc
from .export import export_onnx
from .inference import Analysis, analyze, estimate
from .model import Model, load, save
from .networks import CascadeFC4, PaperFC4
from .pooling import Prediction, confidence_weighted_pool
from .registry import available_weights

__all__ = [
    "Analysis",
    "CascadeFC4",
    "Model",
    "PaperFC4",
    "Prediction",
    "analyze",
    "available_weights",
    "confidence_weighted_pool",
    "corrected_moments",
    "estimate",
    "export_onnx",
    "ffcc",
    "load",
    "save",
]
