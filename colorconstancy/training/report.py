"""The result of an evaluation, and the forms in which it is shown."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._files import PathLike, csv_writer, inert
from ..datasets import Sample
from ..metrics import Summary, angular_error, reproduction_error, summarize

_RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Report:
    """One method's estimates on one dataset."""

    method: str
    protocol: str
    """In words: what was trained on what."""
    samples: Sequence[Sample] = field(repr=False)
    estimates: Array = field(repr=False)
    """(N, 3)."""
    seen_in_training: int | None = 0
    """How many of the images the weights were trained on; None if they do not say."""
    per_camera: bool = False
    """Whether each statistic is the geometric mean of the cameras', as NUS-8 is reported."""

    @property
    def dataset(self) -> str:
        """The dataset's name."""
        return self.samples[0].dataset_name

    @cached_property
    def errors(self) -> Array:
        """(N,) recovery angular errors in degrees."""
        truths = [sample.illuminant for sample in self.samples]
        return np.asarray(angular_error(self.estimates, truths))

    def _groups(self) -> list[Array]:
        cameras = np.array([(self.per_camera and sample.camera) or "" for sample in self.samples])
        return [self.errors[cameras == camera] for camera in np.unique(cameras)]

    @property
    def summary(self) -> Summary:
        """The statistics of `errors`."""
        return Summary(*_geometric_mean([astuple(summarize(e)) for e in self._groups()]).tolist())

    @cached_property
    def mean_interval(self) -> tuple[float, float]:
        """The 95% bootstrap interval of the mean, taking the images to be independent."""
        rng, groups = np.random.default_rng(0), self._groups()
        means = [[rng.choice(e, e.size).mean() for _ in range(_RESAMPLES)] for e in groups]
        low, high = np.percentile(_geometric_mean(means), [2.5, 97.5])
        return float(low), float(high)

    @property
    def warning(self) -> str | None:
        """Why these figures may flatter the method, if they may."""
        if self.seen_in_training is None:
            return "The weights do not say what they were trained on, which may be these images."
        if self.seen_in_training:
            return (
                f"The weights were trained on {self.seen_in_training} of these {len(self.samples)} "
                "images, so this is not a test of generalisation."
            )
        return None

    def to_dict(self) -> dict[str, Any]:
        """Return the report as JSON values, with the fields of `summary` among them."""
        names = "method", "dataset", "protocol", "per_camera", "seen_in_training", "warning"
        about = {name: getattr(self, name) for name in (*names, "mean_interval")}
        return {**asdict(self.summary), "images": len(self.samples), **about}


def _conditions(report: Report) -> str:
    return f"{report.protocol}. {report.warning or ''}".strip()


def _geometric_mean(rows: Sequence[Sequence[float]]) -> Array:
    return np.asarray(np.prod(np.power(rows, 1 / len(rows)), axis=0))


def table(reports: Sequence[Report]) -> str:
    """Return reports as Markdown tables, one a dataset, with their protocols beneath."""
    header = "Method | Mean | 95% interval | Median | Trimean | Best 25% | Worst 25% | 95th | G.M."
    blocks = []
    for dataset in dict.fromkeys(report.samples[0].dataset for report in reports):
        own = [report for report in reports if report.samples[0].dataset == dataset]
        rows = [header.split(" | ")]
        notes: dict[str, list[str]] = {}
        for report in own:
            mean, *rest, _, overall = (f"{value:.2f}" for value in astuple(report.summary))
            interval = "{:.2f} to {:.2f}".format(*report.mean_interval)
            rows.append([report.method, mean, interval, *rest, overall])
            notes.setdefault(_conditions(report), []).append(report.method)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        title = f"{own[0].dataset}, {len(own[0].samples)} images: angular error in degrees"
        title += ", geometric mean over cameras" if own[0].per_camera else ""
        protocols = [f"- Protocol for {', '.join(who)}: {note}" for note, who in notes.items()]
        blocks.append("\n".join([title, "", *lines, "", *protocols]))
    return "\n\n".join(blocks)


def write_errors(reports: Sequence[Report], path: PathLike, *, overwrite: bool = False) -> None:
    """Write a CSV file with a row for each image and method."""
    header = "method,protocol,image,camera,fold,r,g,b,true_r,true_g,true_b,error,reproduction_error"
    with csv_writer(Path(path), overwrite=overwrite) as rows:
        rows.writerow(header.split(","))
        for report in reports:
            for sample, light, error in zip(
                report.samples, report.estimates, report.errors, strict=True
            ):
                numbers = (
                    *light,
                    *sample.illuminant,
                    error,
                    reproduction_error(light, sample.illuminant),
                )
                text = inert(report.method), _conditions(report), inert(str(sample.image), "./")
                cells = *text, inert(sample.camera or ""), sample.fold
                rows.writerow([*cells, *(f"{number:.6f}" for number in numbers)])
