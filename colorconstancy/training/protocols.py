"""Which images a model trains on, for each image that it is scored on."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..datasets import Sample


class Split(NamedTuple):
    """One model's share of an evaluation."""

    name: str
    training: list[Sample]
    test: list[Sample]


def _by_fold(scored: Sequence[Sample], others: Sequence[Sample]) -> Iterator[Split]:
    for sample in scored:
        if sample.fold is None:
            raise ValueError(f"{sample.image} has no fold; k-fold needs a fold column.")
    folds = sorted({sample.fold or 0 for sample in scored})
    if len(folds) < 2:
        raise ValueError(
            f"All of {scored[0].dataset_name} is in one fold; k-fold needs two or more."
        )
    for fold in folds:
        rest = [sample for sample in scored if sample.fold != fold]
        yield Split(f"fold-{fold}", rest, [sample for sample in scored if sample.fold == fold])


def _by_camera_and_fold(scored: Sequence[Sample], others: Sequence[Sample]) -> Iterator[Split]:
    for number, camera in enumerate(dict.fromkeys(sample.camera for sample in scored), 1):
        for split in _by_fold([sample for sample in scored if sample.camera == camera], others):
            yield split._replace(name=f"camera-{number}-{split.name}")


def _by_dataset(scored: Sequence[Sample], others: Sequence[Sample]) -> Iterator[Split]:
    yield Split("left-out", list(others), list(scored))


SPLITTERS: dict[str, Callable[[Sequence[Sample], Sequence[Sample]], Iterator[Split]]] = {
    "k-fold": _by_fold,
    "camera-k-fold": _by_camera_and_fold,
    "leave-one-dataset-out": _by_dataset,
}
