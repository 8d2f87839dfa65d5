"""Write files whole or not at all, and name them in errors."""

import csv
import os
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

type PathLike = str | os.PathLike[str]

file_prefix = ContextVar("file_prefix", default="")
"""Names the file that this thread is working on, if any."""


def require_folder(path: Path) -> None:
    """Raise if the folder that a file is to go in does not exist."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder for {path} does not exist.")


def refuse_existing(path: Path) -> None:
    """Raise if writing to a path would overwrite something."""
    if os.path.lexists(path):
        raise FileExistsError(f"{path} exists; choose another name, or ask to overwrite it.")


@contextmanager
def replacing(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` if the block succeeds."""
    require_folder(path)
    if not overwrite:
        refuse_existing(path)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name with no content.
        if not overwrite:
            path.touch(exist_ok=False)  # Claims the name, even against another process.
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def csv_writer(path: Path, *, overwrite: bool) -> Iterator[Any]:
    """Yield a writer of UTF-8 rows, which are `replacing` a file."""
    with (
        replacing(path, overwrite=overwrite) as draft,
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        yield csv.writer(stream)


def inert(text: str, prefix: str = "'") -> str:
    """Return a CSV cell that no spreadsheet takes for a formula. Prefix a path with ``./``."""
    return prefix + text if text.lstrip().startswith((*"=+-@",)) or text[:1] in (*"\t\r",) else text


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name before the message of any ValueError, and offer it to warnings."""
    token = file_prefix.set(f"{path}: ")
    try:
        yield
    except ValueError as error:
        if not str(error).startswith(f"{path}: "):
            error.args = (f"{path}: {error}",)
        raise
    finally:
        file_prefix.reset(token)


def printable(text: object) -> str:
    """Return a name with escapes for control characters and for bytes that are not text."""
    unsafe = ("Cc", "Cs")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in str(text))
