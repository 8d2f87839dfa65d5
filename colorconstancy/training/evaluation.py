"""Score methods on labelled images, training them first if the protocol asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm.auto import tqdm

from .._arrays import Array
from .._files import PathLike, naming
from .._names import parse_method
from .._threads import stream_map
from ..datasets import Sample
from ..estimate import estimate_illuminant, find_method, own_options
from .protocols import SPLITTERS, Split
from .provenance import count_seen
from .recipe import RECIPES, Recipe, find_recipe
from .report import Report

if TYPE_CHECKING:
    from ..fc4.inference import Weights
    from ..fc4.model import Model


def evaluate(
    samples: Sequence[Sample],
    methods: str | Sequence[str] = "fc4",
    *,
    protocol: str = "fixed",
    per_camera: bool = False,
    weights: "Weights | None" = None,
    recipe: Recipe | str | None = None,
    also_train_on: Sequence[Sample] = (),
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
    if protocol == "fixed" and (recipe or also_train_on or models):
        raise ValueError(f"The fixed protocol trains nothing; choose from {', '.join(SPLITTERS)}.")
    parsed = {m: parse_method(m) for m in ([methods] if isinstance(methods, str) else methods)}
    for name, options in parsed.values():
        find_method(name, options)
    if weights is not None and not any("weights" in own_options(m) for m, _ in parsed.values()):
        raise ValueError("weights were given, but none of these methods is learned.")
    reports = []
    for dataset in dict.fromkeys(sample.dataset for sample in samples):
        scored = [sample for sample in samples if sample.dataset == dataset]
        others = [sample for sample in samples if sample.dataset != dataset]
        for text, (name, options) in parsed.items():
            score = partial(_estimates, name, progress)
            if "weights" not in own_options(name):
                report = Report(text, "fixed; needs no training", scored, score(options, scored))
            else:
                start = options.get("weights", weights)
                options = {"device": training.get("device"), **options, "weights": start}
                if protocol == "fixed":
                    report = _score_fixed(text, options, scored, score)
                else:
                    plan = RECIPES.get(name) or find_recipe(recipe, fine_tuning=start is not None)
                    splits = [
                        split._replace(training=[*split.training, *also_train_on])
                        for split in SPLITTERS[protocol](scored, others)
                    ]
                    fit = partial(_fit, plan, start, models, {**training, "progress": progress})
                    about = _describe(protocol, splits, start)
                    report = _score_trained(text, about, options, splits, score, fit)
            reports.append(replace(report, per_camera=per_camera))
    return reports


Score = Callable[[Mapping[str, Any], Sequence[Sample]], Array]


def _estimates(
    method: str, progress: bool, options: Mapping[str, Any], samples: Sequence[Sample]
) -> Array:
    def estimate(sample: Sample) -> Any:
        pixels, description = sample.load()
        with naming(sample.image):
            # An image that a method cannot answer counts against it, as neutral.
            return estimate_illuminant(pixels, method, on_empty="neutral", **description, **options)

    lights = stream_map(estimate, samples)
    return np.array([*tqdm(lights, method, len(samples), False, disable=not progress or None)])


def _name(weights: "Weights") -> str:
    return str(weights) if isinstance(weights, str | Path) else "given"


def _score_fixed(text: str, options: dict[str, Any], samples: list[Sample], score: Score) -> Report:
    from ..fc4.model import Model, load

    if options["weights"] is None:
        del options["weights"]
    estimates, weights = score(options, samples), options.get("weights", "default")
    model = weights if isinstance(weights, Model) else load(weights)
    about = f"fixed; {_name(weights)} weights, not trained here"
    return Report(text, about, samples, estimates, count_seen(samples, model.training))


def _describe(protocol: str, splits: list[Split], start: "Weights | None") -> str:
    if not splits[0].training:
        raise ValueError("Leaving a dataset out needs another to train on; give more labels.")
    names = dict.fromkeys(sample.dataset_name for split in splits for sample in split.training)
    how = "trained" if start is None else f"{_name(start)} weights, fine-tuned"
    count = f"{len(splits)} models" if len(splits) > 1 else "one model"
    return f"{protocol}; {how} on {', '.join(names)}; {count}"


def _fit(
    recipe: Recipe,
    start: "Weights | None",
    folder: PathLike | None,
    options: dict[str, Any],
    split: Split,
) -> "Model":
    from ..fc4.model import save
    from .loop import train

    if folder is None:
        return train(split.training, recipe, weights=start, **options)
    Path(folder).mkdir(parents=True, exist_ok=True)
    name = f"{split.test[0].dataset_name}-{split.name}-{recipe.architecture.replace('/', '-')}"
    checkpoint = Path(folder, f"{name}.checkpoint")
    model = train(split.training, recipe, weights=start, checkpoint=checkpoint, **options)
    save(model, Path(folder, f"{name}.safetensors"))
    return model


def _score_trained(
    text: str,
    about: str,
    options: dict[str, Any],
    splits: list[Split],
    score: Score,
    fit: Callable[[Split], "Model"],
) -> Report:
    samples, estimates, seen = [], [], 0
    for split in splits:
        model = fit(split)
        samples += split.test
        estimates.append(score({**options, "weights": model}, split.test))
        seen += count_seen(split.test, model.training) or 0
    return Report(text, about, samples, np.concatenate(estimates), seen)
