"""Print each file's result as it arrives."""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Callable

from .._files import inert, printable
from ..io import Result


def printer(options: Namespace) -> Callable[[Result], None]:
    """Return the function that prints a result in the chosen style, after any header."""
    if options.json:
        return _json
    show = _csv if options.csv else _row
    header = [_CSV_HEADER if options.csv else _TABLE_HEADER]

    def with_header(result: Result) -> None:
        if header:
            print(header.pop())
        show(result)

    return with_header


_CSV_HEADER = "file,r,g,b,gain_r,gain_g,gain_b,confidence,kelvin,tint,output"
_TABLE_HEADER = f"{'illuminant':17}  {'gains':17}  confidence  kelvin    tint  file"


def _json(result: Result) -> None:
    kelvin, tint = result.temperature or (None, None)
    record = {
        "file": str(result.file),
        "illuminant": result.illuminant.tolist(),
        "gains": result.gains.tolist(),
        "confidence": result.confidence,
        "kelvin": kelvin,
        "tint": tint,
    }
    print(
        json.dumps(record | ({"output": str(result.output)} if result.output else {})), flush=True
    )


def _csv(result: Result) -> None:
    numbers = (
        *result.illuminant,
        *result.gains,
        result.confidence,
        *(result.temperature or [None] * 2),
    )
    file, output = (inert(printable(path or ""), "./") for path in (result.file, result.output))
    cells = ("" if number is None else f"{number:.6g}" for number in numbers)
    csv.writer(sys.stdout, lineterminator="\n").writerow([file, *cells, output])


def _row(result: Result) -> None:
    light, gains = (
        " ".join(f"{v:5.3f}" for v in three) for three in (result.illuminant, result.gains)
    )
    confidence = "" if result.confidence is None else f"{result.confidence:.2f}"
    temperature = "{:6.0f} {:+.4f}".format(*found) if (found := result.temperature) else ""
    names = " -> ".join(printable(path) for path in (result.file, result.output) if path)
    print(f"{light}  {gains}  {confidence:>10}  {temperature:14}  {names}", flush=True)
