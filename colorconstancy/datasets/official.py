"""Turn the public datasets, as they are downloaded, into labelled folders."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._extras import require
from .._files import PathLike, naming
from ..io import Picture, read, write
from ._assemble import Job, assemble, fold_of, label, save_mask
from ._table import Row, numbers, read_table
from .sample import Sample

_INTEL_TAU_LAB_FOLDS = {"lab_printouts": 1, "lab_realscene": 2}


def _find(source: Path, name: str) -> Path:
    if found := sorted(source.rglob(name)):
        return found[0]
    raise FileNotFoundError(f"{source} has no {name}, which this dataset's layout needs.")


def _pngs(source: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(source.rglob("*.[pP][nN][gG]"))}


def _matlab(path: Path) -> Any:
    return require("scipy.io", "Reading MATLAB files").loadmat(path, simplify_cells=True)


def _fold_by_name(stem: str) -> int:
    """Deal by the number that ends a name. Every camera shot INTEL-TAU's lab scenes alike."""
    labs = [fold for scene, fold in _INTEL_TAU_LAB_FOLDS.items() if scene in stem]
    return labs[0] if labs else fold_of(int(re.findall(r"\d+", f"1 {stem}")[-1]))


def _gehler_shi_folds(path: Path) -> dict[str, int]:
    """Return the official fold of each image, in the order of the truth."""
    table = _matlab(path)
    stems = sorted(Path(entry["name"]).stem for entry in table["Xfiles"])
    folds = {n: fold for fold, members in enumerate(table["te_split"], 1) for n in members}
    return {stem: folds[number] for number, stem in enumerate(stems, 1)}


def _gehler_shi(source: Path, folder: Path) -> Iterator[Job]:
    def hide_chart(sample: Sample) -> Sample:
        height, width, _ = read(sample.image).pixels.shape
        name = f"{sample.image.stem}_macbeth.txt"
        points = np.loadtxt(charts.get(name) or _find(source, name), max_rows=5)
        corners = points[[1, 2, 4, 3]] / points[0] * (width, height)
        keep = require("PIL.Image", "Writing masks").new("1", (width, height), 1)
        require("PIL.ImageDraw", "Writing masks").Draw(keep).polygon(corners.ravel().tolist(), 0)
        return replace(sample, mask=save_mask(np.asarray(keep), folder))

    images, folds = _pngs(source), _gehler_shi_folds(_find(source, "folds.mat"))
    charts = {path.name: path for path in source.rglob("*_macbeth.txt")}
    lights = _matlab(_find(source, "real_illum_568..mat"))["real_rgb"]
    for (stem, fold), light in zip(folds.items(), lights, strict=True):
        if stem in images:
            camera, black = ("Canon5D", 129) if stem.startswith("IMG") else ("Canon1D", 0)
            # Loaders put saturation from 3500 to 3692; the lowest lets no clipped pixel in.
            sample = Sample(images[stem], label(light), None, camera, fold, black, 3500)
            yield partial(hide_chart, sample)


def _nus_8(source: Path, folder: Path) -> Iterator[Job]:
    def hide_chart(sample: Sample, top: int, bottom: int, left: int, right: int) -> Sample:
        keep = np.ones(read(sample.image).pixels.shape[:2], bool)
        keep[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = False
        return replace(sample, mask=save_mask(keep, folder))

    images = _pngs(source)
    for path in sorted(source.rglob("*_gt.mat")):
        truth, camera = _matlab(path), path.stem.removesuffix("_gt")
        levels = truth["darkness_level"], truth["saturation_level"]
        rows = truth["all_image_names"], truth["groundtruth_illuminants"], truth["CC_coords"]
        for stem, light, chart in zip(*rows, strict=True):
            if stem in images:
                sample = Sample(
                    images[stem], label(light), None, camera, _fold_by_name(stem), *levels
                )
                yield partial(hide_chart, sample, *map(int, chart))


def _cube_plus(source: Path, folder: Path) -> Iterator[Job]:
    def hide_cube(sample: Sample) -> Sample:
        pixels = read(sample.image).pixels
        keep = np.ones(pixels.shape[:2], bool)
        keep[1050:, 2050:] = False
        return replace(sample, white_level=int(pixels.max()) - 2, mask=save_mask(keep, folder))

    images = _pngs(source)
    for number, light in enumerate(np.loadtxt(_find(source, "cube+_gt.txt"), ndmin=2), 1):
        if path := images.get(str(number)):
            sample = Sample(path, label(light), None, "Canon550D", fold_of(number), 2048)
            yield partial(hide_cube, sample)


def _cube_plus_plus(source: Path, folder: Path) -> Iterator[Job]:
    def parse(row: Row) -> tuple[str, list[float]]:
        prefix = "mean_" if "mean_r" in row else ""
        return Path(row["image"]).stem, numbers(row, *(prefix + channel for channel in "rgb"))

    def find_white(sample: Sample) -> Sample:
        return replace(sample, white_level=int(read(sample.image).pixels.max()) - 2)

    for table in sorted(source.rglob("gt.csv")):
        images, part = _pngs(table.parent / "PNG"), {"train": 1, "test": 2}.get(table.parent.name)
        for stem, light in read_table(table, ("image",), parse) if images else []:
            if stem in images:
                fold = part or _fold_by_name(stem)
                yield partial(
                    find_white, Sample(images[stem], label(light), None, None, fold, 2048)
                )


def _intel_tau(source: Path, folder: Path) -> Iterator[Job]:
    def labelled(image: Path) -> Sample:
        with naming(truth := image.with_suffix(".wp")):
            light = label([*map(float, truth.read_text().replace(",", " ").split())])
        fold = _fold_by_name(f"{image.parent.name} {image.stem}")
        return Sample(image, light, None, image.absolute().parents[1].name, fold)

    return (partial(labelled, image) for image in sorted(source.rglob("*.tiff")))


def _npy(source: Path, folder: Path) -> Iterator[Job]:
    def convert(path: Path) -> Sample:
        with naming(path):
            pixels: Array = np.load(path).astype(float).clip(0)
            light = label(np.load(path.parents[1] / "numpy_labels" / path.name))
            if pixels.ndim != 3 or pixels.shape[2] != 3 or not 0 < pixels.max() < np.inf:
                raise ValueError("It is not an (H, W, 3) image with some finite signal.")
        stem, camera = re.sub(r"^\d+_(?=8D5U|IMG_)", "", path.stem), path.absolute().parents[1].name
        image = folder / "images" / path.parents[1].relative_to(source) / f"{stem}.png"
        image.parent.mkdir(parents=True, exist_ok=True)
        scaled = np.rint(pixels * (4095 / pixels.max())).astype(np.uint16) << 4
        write(Picture(scaled, "png"), image, overwrite=True)
        return Sample(image, light, None, camera, official.get(stem) or _fold_by_name(stem))

    official = next(map(_gehler_shi_folds, source.rglob("folds.mat")), {})
    return (partial(convert, path) for path in sorted(source.rglob("numpy_data/*.npy")))


LAYOUTS: dict[str, Callable[[Path, Path], Iterator[Job]]] = {
    "gehler-shi": _gehler_shi,
    "nus-8": _nus_8,
    "cube+": _cube_plus,
    "cube++": _cube_plus_plus,
    "intel-tau": _intel_tau,
    "npy": _npy,
}
"""The layouts that `prepare` reads. ``"cube++"`` is also SimpleCube++."""


def prepare(
    layout: str,
    source: PathLike,
    folder: PathLike,
    *,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Sample]:
    """Write a labels.csv, with levels, chart masks and folds, for an unpacked public dataset.

    Images stay where they are, except ``.npy`` thumbnails, which become PNG files. Of a partial
    download, the images that are there are listed.

    Parameters
    ----------
    layout : str
        One of `LAYOUTS`.
    source : path
        A folder that holds the images and their truth, at any depth.
    folder : path
        Where labels.csv and the masks go.
    overwrite : bool
        Replace an existing labels.csv.
    progress : bool
        Show a progress bar, on a terminal.
    """
    if layout not in LAYOUTS:
        raise ValueError(f"Unknown layout {layout!r}; the layouts are {', '.join(LAYOUTS)}.")
    if not (jobs := list(LAYOUTS[layout](Path(source), Path(folder)))):
        raise ValueError(f"{source} holds no labelled image in the {layout} layout.")
    return assemble(jobs, Path(folder), overwrite, progress)
