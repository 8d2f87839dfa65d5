"""Import optional dependencies, or say how to install them."""

import importlib
from typing import Any

_DISTRIBUTIONS = {"PIL": "pillow"}


def require(module: str, purpose: str) -> Any:
    """Import a module of an extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        extra = "timm" if package == "timm" else "all"
        raise ModuleNotFoundError(
            f"{purpose} needs {package}. Run: pip install {_DISTRIBUTIONS.get(package, package)} "
            f"(or, in a checkout of colorconstancy, pip install '.[{extra}]')"
        ) from error
