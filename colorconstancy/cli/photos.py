"""The commands for image files."""

import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from .. import io
from .._files import printable
from .._names import parse_method
from .contact_sheet import contact_sheet
from .listing import printer
from .parser import given

_DESCRIPTION = ("encoding", "black_level", "white_level")


def _estimating(options: Namespace, default: str) -> dict[str, Any]:
    method, own = parse_method(options.method or default)
    return {
        "method": method,
        **own,
        **given(options, "weights", "device", "roi", "on_empty", *_DESCRIPTION),
    }


def _show(options: Namespace, *others: Callable[[Any], object]) -> Callable[[Any], None]:
    print_result = printer(options)

    def show(outcome: io.Result | io.Failure) -> None:
        if isinstance(outcome, io.Failure):
            print(f"colorconstancy: {printable(outcome)}", file=sys.stderr)
        else:
            print_result(outcome)
        for other in others:
            other(outcome)

    return show


def _status(outcomes: list[io.Result | io.Failure]) -> int:
    failures = sum(isinstance(outcome, io.Failure) for outcome in outcomes)
    if failures and len(outcomes) > 1:
        print(f"colorconstancy: {failures} of {len(outcomes)} files failed.", file=sys.stderr)
    return 1 if failures else 0


def estimate(options: Namespace) -> int:
    """Print each file's illuminant."""
    settings = _estimating(options, "fc4")
    return _status(io.estimate_files(options.files, each=_show(options), **settings))


def balance(options: Namespace) -> int:
    """Write balanced copies."""
    settings = _estimating(options, "gray_world" if options.reference and options.roi else "fc4")
    if options.reference:
        reference = io.estimate(options.reference, **settings)
        settings = {"illuminant": reference, **given(options, *_DESCRIPTION)}
    settings |= given(options, "strength", "adaptation", "overwrite")
    with ExitStack() as stack:
        page = options.output / "report.html"
        sheets = (
            [stack.enter_context(contact_sheet(page, options.overwrite))] if options.report else []
        )
        outcomes = io.balance_files(
            options.files,
            options.output,
            raw_suffix=f".{options.raw_format}",
            previews=options.report,
            each=_show(options, *sheets),
            **settings,
        )
    return _status(outcomes)
