"""Score methods on labelled images, training them first if the protocol asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm.auto import tqdm

from .. import fc4
from .._arrays import Array
from .._files import PathLike, naming
from .._names import parse_method
from .._threads import stream_map
from ..datasets import Sample
from ..estimate import estimate_illuminant, find_method, own_options
from .protocols import SPLITTERS
from .provenance import count_seen
from .recipe import RECIPES, Recipe, find_recipe
from .report import Report

if TYPE_CHECKING:
    from ..fc4.inference import Weights


def evaluate(
    samples: Sequence[Sample],
    methods: str | Sequence[str] = "fc4",
    *,
    protocol: str = "fixed",
    per_camera: bool = False,
    weights: "Weights | None" = None,
    recipe: Recipe | str | None = None,
    also_train_on: Sequence[Sample] = (),
    scenes_from: Sequence[Sample] = (),
    models: PathLike | None = None,
    progress: bool = True,
    **training: Any,
) -> list[Report]:
    """Score methods on each dataset among some samples, through `estimate_illuminant`.

    Parameters
    ----------
    samples : sequence of Sample
    methods : str or sequence of str
        Names, with any options after a colon: ``"gray_edge:order=2,sigma=1"``.
    protocol : {"fixed", "k-fold", "camera-k-fold", "leave-one-dataset-out"}
        ``"fixed"`` trains nothing. Otherwise learned methods are trained for each fold of the
        dataset on its other folds; or so for each camera apart; or on the other datasets.
    per_camera : bool
        Report the geometric mean of the cameras' statistics.
    weights : str, path or Model, optional
        For learned methods: the weights to score, or, if the protocol trains, to start from.
    recipe : Recipe or str, optional
        How to train ``"fc4"``; see `train`.
    also_train_on : sequence of Sample
        More images for every model that is trained. They are not scored.
    scenes_from : sequence of Sample
        Other cameras' raw frames, to relight for every model that is trained; see `train`.
    models : path, optional
        A folder for each model's weights and checkpoint, from which a second call resumes.
    progress : bool
        Show progress bars, on a terminal.
    **training
        `device`, `mixed_precision` and `compile`, as for `train`.

    Returns
    -------
    list of Report
        For each dataset and method. `table` and `write_errors` show them.
    """
    if protocol != "fixed" and protocol not in SPLITTERS:
        raise ValueError(f"Unknown protocol {protocol!r}; use fixed, {', '.join(SPLITTERS)}.")
    if protocol == "fixed" and (recipe or also_train_on or scenes_from or models):
        raise ValueError(f"The fixed protocol trains nothing; choose from {', '.join(SPLITTERS)}.")
    methods = [methods] if isinstance(methods, str) else methods
    parsed = [*map(parse_method, methods)]
    for name, options in parsed:
        find_method(name, options)
    if weights is not None and not any("weights" in own_options(m) for m, _ in parsed):
        raise ValueError("weights were given, but none of these methods is learned.")
    training |= {"scenes_from": scenes_from}
    job = _Job(protocol, weights, recipe, also_train_on, models, progress, training)
    reports = []
    for dataset in dict.fromkeys(sample.dataset for sample in samples):
        scored = [sample for sample in samples if sample.dataset == dataset]
        others = [sample for sample in samples if sample.dataset != dataset]
        reports += [job.report(method, scored, others) for method in methods]
    return [replace(report, per_camera=per_camera) for report in reports]


@dataclass
class _Job:
    """The arguments of `evaluate` that hold for every method and dataset."""

    protocol: str
    weights: "Weights | None"
    recipe: Recipe | str | None
    also_train_on: Sequence[Sample]
    models: PathLike | None
    progress: bool
    training: dict[str, Any]

    def report(self, method: str, scored: list[Sample], others: list[Sample]) -> Report:
        name, options = parse_method(method)
        if "weights" not in own_options(name):
            return Report(method, "fixed; needs no training", scored, self._score(method, scored))
        weights = options.get("weights", self.weights)
        if self.protocol == "fixed":
            return self._fixed(method, weights, scored)
        if name in RECIPES:  # The baselines have their own, and are always fitted afresh.
            return self._trained(method, RECIPES[name], None, scored, others)
        recipe = find_recipe(self.recipe, fine_tuning=weights is not None)
        return self._trained(method, recipe, weights, scored, others)

    def _score(self, method: str, samples: list[Sample], weights: "Weights | None" = None) -> Array:
        name, options = parse_method(method)
        if weights is not None:
            options = {"device": self.training.get("device"), **options, "weights": weights}

        def estimate(sample: Sample) -> Any:
            pixels, description = sample.load()
            with naming(sample.image):
                # An image that a method cannot answer counts against it, as neutral.
                return estimate_illuminant(
                    pixels, name, on_empty="neutral", **description, **options
                )

        lights = stream_map(estimate, samples)
        return np.array(
            [*tqdm(lights, method, len(samples), False, disable=not self.progress or None)]
        )

    def _fixed(self, method: str, weights: "Weights | None", samples: list[Sample]) -> Report:
        weights = "default" if weights is None else weights
        model = weights if isinstance(weights, fc4.Model) else fc4.load(weights)
        about, estimates = f"fixed; {_name(weights)} weights", self._score(method, samples, weights)
        return Report(method, about, samples, estimates, count_seen(samples, model.training))

    def _trained(
        self,
        method: str,
        recipe: Recipe,
        start: "Weights | None",
        scored: list[Sample],
        others: list[Sample],
    ) -> Report:
        samples, estimates, seen, sources = [], [], 0, set()
        for split in SPLITTERS[self.protocol](scored, others):
            data = [*split.training, *self.also_train_on]
            if not data:
                raise ValueError(
                    "Leaving a dataset out needs another to train on; give more labels."
                )
            model = self._train(f"{scored[0].dataset_name}-{split.name}", data, recipe, start)
            samples += split.test
            estimates.append(self._score(method, split.test, model))
            seen += count_seen(split.test, model.training) or 0
            sources |= {sample.dataset_name for sample in data}
        how = "trained" if start is None else f"{_name(start)} weights fine-tuned"
        about = f"{self.protocol}; {how} on {', '.join(sorted(sources))}"
        if lenders := {sample.dataset_name for sample in self.training["scenes_from"]}:
            about += f", with scenes from {', '.join(sorted(lenders))}"
        return Report(method, about, samples, np.concatenate(estimates), seen)

    def _train(
        self, name: str, data: list[Sample], recipe: Recipe, start: "Weights | None"
    ) -> "fc4.Model":
        from .loop import train

        options = {**self.training, "weights": start, "progress": self.progress}
        if self.models is None:
            return train(data, recipe, **options)
        Path(self.models).mkdir(parents=True, exist_ok=True)
        stem = Path(self.models, f"{name}-{recipe.architecture.replace('/', '-')}")
        model = train(data, recipe, checkpoint=f"{stem}.checkpoint", **options)
        fc4.save(model, f"{stem}.safetensors")
        return model


def _name(weights: "Weights") -> str:
    return str(weights) if isinstance(weights, str | Path) else "given"
