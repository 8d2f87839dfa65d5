"""Import optional dependencies, or say how to install them."""

import importlib
from typing import Any

_DISTRIBUTIONS = {"cv2": "opencv-python-headless", "PIL": "pillow"}


def require(module: str, purpose: str) -> Any:
    """Import a module of the ``all`` extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise ModuleNotFoundError(
            f"{purpose} needs {package}. Run: pip install {_DISTRIBUTIONS.get(package, package)} "
            "(or, in a checkout of colorconstancy, pip install '.[all]')"
        ) from error
