"""What every way of making a labelled folder shares."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from .._arrays import Array, positive_triples, unit_length
from .._extras import require
from .._files import refuse_existing, replacing
from .._threads import stream_map
from .labels import read_labels, write_labels
from .sample import Sample

type Job = Callable[[], Sample]


def label(light: ArrayLike) -> tuple[float, ...]:
    """Return a light as a `Sample` holds it."""
    return tuple(unit_length(positive_triples(np.ravel(light), "illuminant")).tolist())


def fold_of(number: int, run: int = 20) -> int:
    """Deal images, numbered from 1, into three folds by runs: neighbours are often near twins."""
    return (number - 1) // run % 3 + 1


def save_mask(keep: Array, folder: Path) -> Path:
    """Write a mask under the hash of its content, so that equal masks share a file."""
    digest = hashlib.sha256(str(keep.shape).encode() + np.packbits(keep).tobytes()).hexdigest()
    path = folder / "masks" / f"{digest[:16]}.png"
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as draft:
        require("PIL.Image", "Writing masks").fromarray(keep).save(draft)
    return path


def assemble(jobs: Iterable[Job], folder: Path, overwrite: bool, progress: bool) -> list[Sample]:
    """Make the samples in parallel, and list them in the folder's labels.csv."""
    labels, jobs = folder / "labels.csv", list(jobs)
    if not overwrite:
        refuse_existing(labels)
    folder.mkdir(parents=True, exist_ok=True)
    made = tqdm(stream_map(lambda job: job(), jobs), total=len(jobs), disable=not progress or None)
    write_labels(list(made), labels, overwrite=overwrite)
    return read_labels(labels)
