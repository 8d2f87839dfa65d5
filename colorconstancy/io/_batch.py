"""Work through many files in parallel, past any that fail."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from .._files import PathLike
from .._threads import stream_map
from ..balance._correction import Settings
from ..estimate import find_method
from ._formats import format_of
from ._single import Result, balance, estimate

type Paths = PathLike | Iterable[PathLike]

# Photos that cannot be read are still listed, so that they fail by name and are not passed over.
_UNSUPPORTED = (".heic", ".heif", ".avif", ".webp", ".jxl", ".bmp")
_OF_FILES = ("roi", "illuminant", "overwrite", "previews")


@dataclass(frozen=True)
class Failure:
    """A file that could not be done."""

    file: Path
    error: Exception

    def __str__(self) -> str:
        message = str(self.error) or type(self.error).__name__
        return message if message.startswith(f"{self.file}: ") else f"{self.file}: {message}"


def _walk(paths: Paths, skip: Path | None = None) -> Iterator[tuple[Path, Path]]:
    """Yield each file once, with its path relative to the folder that was named."""
    seen = set()
    for root in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = [(root, Path(root.name))]
        if root.is_dir():
            inner = skip if skip and root.resolve() in skip.parents else None
            names = sorted(file.relative_to(root) for file in root.rglob("*") if _is_image(file))
            visible = (name for name in names if not any(p.startswith(".") for p in name.parts))
            files = [(root / n, n) for n in visible if inner not in (root.resolve() / n).parents]
        for file, name in files:
            if (real := file.resolve()) not in seen:
                seen.add(real)
                yield file, name


def _is_image(file: Path) -> bool:
    return bool(format_of(file) or file.suffix.lower() in _UNSUPPORTED) and not file.is_dir()


def find_images(paths: Paths) -> list[Path]:
    """Return the files named, and the image files in the folders named, at any depth.

    Hidden files and folders are passed over.
    """
    return [file for file, _ in _walk(paths)]


def _plan(paths: Paths, folder: Path, raw_suffix: str) -> list[tuple[Path, Path]]:
    """Give each file an output that is neither another's output nor another input."""

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", str(path.resolve())).casefold()  # As macOS compares.

    jobs = [
        (file, folder / (name.with_suffix(raw_suffix) if format_of(file) == "raw" else name))
        for file, name in _walk(paths, folder.resolve())
    ]
    inputs = {key(file) for file, _ in jobs}
    taken = inputs | {key(output) for _, output in jobs}
    claims: Counter[str] = Counter()
    # A camera's JPEG keeps its name, rather than the raw file of the same stem.
    for number in sorted(range(len(jobs)), key=lambda i: format_of(jobs[i][0]) == "raw"):
        file, natural = jobs[number]
        output, name = natural, key(natural)
        claims[name] += 1
        if claims[name] > 1 or (name in inputs and name != key(file)):
            claims[name] = max(claims[name], 2)
            while key(output := natural.with_stem(f"{natural.stem}-{claims[name]}")) in taken:
                claims[name] += 1
        jobs[number] = file, output
    return jobs


def _attempt(file: Path, work: Callable[[], Result]) -> Result | Failure:
    try:
        return work()
    except (ValueError, OSError, MemoryError) as error:
        # Tracebacks would keep the file's pixels in memory.
        error.__cause__ = error.__context__ = None
        return Failure(file, error.with_traceback(None))


def _check(method: str, options: dict[str, Any]) -> None:
    """Refuse once what would fail for every file."""
    own = {key: value for key, value in options.items() if key not in _OF_FILES}
    Settings.take_from(own)
    find_method(method, own)


def _collect(
    work: Callable[[Any], Result | Failure],
    jobs: list[Any],
    each: Callable[[Result | Failure], None] | None,
    progress: bool,
) -> list[Result | Failure]:
    if not jobs:
        raise ValueError("There is no JPEG, PNG, TIFF or camera raw file among the paths given.")
    outcomes = []
    # disable=None shows a bar on a terminal only.
    bar = tqdm(total=len(jobs), unit="file", leave=False, disable=None if progress else True)
    with bar, closing(stream_map(work, jobs)) as stream:
        for outcome in stream:
            if each is not None:
                with bar.external_write_mode():
                    each(outcome)
            outcomes.append(
                replace(outcome, previews=None) if isinstance(outcome, Result) else outcome
            )
            bar.update()
    return outcomes


def estimate_files(
    paths: Paths,
    method: str = "fc4",
    *,
    each: Callable[[Result | Failure], None] | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Result | Failure]:
    """Do `estimate` for files and folders, on all cores.

    Parameters
    ----------
    paths : path or paths
        See `find_images`.
    method, **options
        As for `estimate`.
    each : callable, optional
        Called with each outcome in turn, as soon as it is ready.
    progress : bool
        Show a progress bar, on a terminal.

    Returns
    -------
    list of Result or Failure
        In the order of the files. One that fails does not stop the others.
    """
    _check(method, options)

    def work(file: Path) -> Result | Failure:
        return _attempt(file, lambda: estimate(file, method, **options))

    return _collect(work, find_images(paths), each, progress)


def balance_files(
    paths: Paths,
    folder: PathLike,
    method: str = "fc4",
    *,
    raw_suffix: str = ".jpg",
    each: Callable[[Result | Failure], None] | None = None,
    progress: bool = True,
    **options: Any,
) -> list[Result | Failure]:
    """Do `balance` for files and folders, as `estimate_files` does `estimate`.

    Outputs go into `folder`, keeping their names and subfolders. Raw files get `raw_suffix`. Where
    two would share a name, the later gets ``-2`` after its stem. Only `each` gets previews.
    """
    _check(method, options)

    def work(job: tuple[Path, Path]) -> Result | Failure:
        def make() -> Result:
            job[1].parent.mkdir(parents=True, exist_ok=True)
            return balance(*job, method, **options)

        return _attempt(job[0], make)

    return _collect(work, _plan(paths, Path(folder), raw_suffix), each, progress)
