"""Methods and their options, as people type them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any


def canonical(name: str) -> str:
    """Return a name as the method table spells it."""
    return re.sub(r"[-_\s]+", "_", name.strip().lower()).replace("grey", "gray")


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """Split ``"gray_edge:order=2,sigma=1.5"`` into a name and its options."""
    name, _, options = text.partition(":")
    return canonical(name), parse_settings(options.split(",") if options else [])


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Read ``name=value`` pairs. A value that is no number, true, false or none is text."""
    settings = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ValueError(f"{pair!r} must be name=value, such as sigma=2.")
        settings[name.replace("-", "_")] = _value(text)
    return settings


def _value(text: str) -> Any:
    for kind in int, float:
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
