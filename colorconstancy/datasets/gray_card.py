"""Label frames by a gray card that lies in each."""

import math
from functools import partial
from pathlib import Path

from .._files import PathLike, naming
from ..io import find_images
from ..io._picture import Region
from ..statistical import gray_world
from ._assemble import assemble, fold_of, label, save_mask
from ._table import Row, file, numbers, read_table
from .sample import Sample, read_labelled

_REGION = ("x", "y", "width", "height")


def label_gray_cards(
    source: PathLike,
    folder: PathLike,
    *,
    roi: Region | None = None,
    black_level: float = 0,
    white_level: float | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Sample]:
    """Write a labels.csv in which each frame's illuminant is the colour of its gray card.

    The region is masked out, with half its size again on every side, so that no network learns to
    look for the card.

    Parameters
    ----------
    source : path
        A CSV file with the columns ``image,x,y,width,height``, or a folder of frames if `roi` is
        given.
    folder : path
        Where labels.csv and the masks go.
    roi : (x, y, width, height), optional
        A region within the card, in the picture as a viewer shows it, if it is the same in all.
    black_level, white_level : float, optional
        Of the frames. Raw files state their own.
    overwrite : bool
        Replace an existing labels.csv.
    progress : bool
        Show a progress bar, on a terminal.
    """
    source, folder = Path(source), Path(folder)

    def card(row: Row) -> tuple[Path, Region]:
        return file(row, "image", source.parent), [*map(round, numbers(row, *_REGION))]

    if roi is not None:
        masks = (folder / "masks").resolve()
        cards = [(path, roi) for path in find_images(source) if path.resolve().parent != masks]
    elif source.is_dir():
        raise ValueError(f"{source} is a folder; give the card's roi, or a CSV file of regions.")
    else:
        cards = read_table(source, ("image", *_REGION), card)
    if not cards:
        raise ValueError(f"{source} holds no image file.")

    def measure(number: int, path: Path, region: Region) -> Sample:
        with naming(path):
            picture = read_labelled(path, black_level, white_level)
            picture.description["mask"] = picture.mask(region)
            light = label(gray_world(picture.pixels, **picture.description))
        mask = save_mask(~picture.mask(region, margin=0.5), folder)
        fold = fold_of(number, min(math.ceil(len(cards) / 3), 20))
        return Sample(path, light, None, None, fold, black_level, white_level, mask)

    jobs = (partial(measure, number, *card) for number, card in enumerate(cards, 1))
    return assemble(jobs, folder, overwrite, progress)
