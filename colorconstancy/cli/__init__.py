"""The command line. Only the chosen command's module is imported, so that help is instant."""

import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

from .parser import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = build_parser().parse_args(arguments)
    module = "photos" if options.command in ("estimate", "balance") else "research"
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A name that cannot be shown must not stop a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("imagecodecs").setLevel(logging.ERROR)  # It remarks on valid PNG files.
    warnings.formatwarning = lambda message, *_, **__: f"colorconstancy: {message}\n"
    try:
        command = getattr(importlib.import_module(f"{__name__}.{module}"), options.command)
        return int(command(options) or 0)
    except BrokenPipeError:  # The reader, such as head, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, TypeError, OSError, ImportError) as error:
        print(f"colorconstancy: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
