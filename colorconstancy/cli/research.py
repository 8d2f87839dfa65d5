"""The commands for labelled data and for weights."""

import json
import logging
import warnings
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from .. import datasets, fc4, training, viz
from .._extras import require
from .._files import refuse_existing, replacing
from .._names import parse_settings
from ..training.recipe import find_recipe
from .parser import given

_HOW = ("device", "mixed_precision", "compile")


def _samples(paths: list[Path]) -> list[datasets.Sample]:
    unique = {path.resolve(): path for path in paths}.values()
    return [sample for path in unique for sample in datasets.read_labels(path)]


def _recipe(options: Namespace) -> training.Recipe | None:
    changes = parse_settings(options.set) | given(options, "steps", "seed")
    if not (changes or options.recipe):
        return None
    recipe = find_recipe(options.recipe, fine_tuning=options.weights is not None)
    if unknown := changes.keys() - asdict(recipe).keys():
        raise ValueError(f"A recipe has no {min(unknown)!r}; it has {', '.join(asdict(recipe))}.")
    return replace(recipe, **changes)


def _check_free(paths: list[Path], overwrite: bool) -> None:
    """Refuse before the work what would fail after it."""
    for path in paths:
        if not overwrite or path.is_dir():
            refuse_existing(path)
        path.parent.mkdir(parents=True, exist_ok=True)


def train(options: Namespace) -> None:
    """Train weights, resuming an interrupted run of the same command."""
    from ..training import cluster

    output, recipe, samples = options.output, _recipe(options), _samples(options.labels)
    checkpoint, log, curve = (Path(f"{output}.{end}") for end in ("checkpoint", "log.csv", "png"))
    require("matplotlib", "The training curve")
    if cluster.rank() == 0:
        _check_free([output, curve, *([] if checkpoint.exists() else [log])], options.overwrite)
    model = training.train(
        samples,
        recipe,
        scenes_from=_samples(options.scenes_from),
        checkpoint=checkpoint,
        log=log,
        **given(options, "weights", *_HOW),
    )
    if cluster.rank() == 0:
        fc4.save(model, output)
        checkpoint.unlink(missing_ok=True)
        if "history" in model.training:
            with replacing(curve) as draft:
                viz.training_curve(model).savefig(draft)
        print(f"Wrote {output}, trained on {len(samples)} images.")


def evaluate(options: Namespace) -> None:
    """Print each method's errors."""
    _check_free([options.errors] if options.errors else [], options.overwrite)
    reports = training.evaluate(
        _samples(options.labels),
        options.method or "fc4",
        recipe=_recipe(options),
        also_train_on=_samples(options.also_train_on),
        scenes_from=_samples(options.scenes_from),
        **given(options, "protocol", "per_camera", "weights", "models", *_HOW),
    )
    records = (json.dumps(report.to_dict()) for report in reports)
    print("\n".join(records) if options.json else training.table(reports))
    if options.errors:
        training.write_errors(reports, options.errors, overwrite=options.overwrite)


def prepare(options: Namespace) -> None:
    """Write a labels.csv."""
    card, where = (
        given(options, "roi", "black_level", "white_level"),
        (options.source, options.output),
    )
    if options.layout == "gray-card":
        samples = datasets.label_gray_cards(*where, overwrite=options.overwrite, **card)
    elif card:
        raise ValueError("--roi and the levels are for gray-card; a public dataset has its own.")
    else:
        samples = datasets.prepare(options.layout, *where, overwrite=options.overwrite)
    print(f"Wrote {options.output / 'labels.csv'}, with {len(samples)} images.")


def export(options: Namespace) -> None:
    """Write an ONNX file."""
    from ..fc4.export import export_onnx  # Loads torch, which sets up the logger below.

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists unrelated operators.
    warnings.filterwarnings("ignore", category=FutureWarning, module="copyreg")
    description = given(options, "encoding", "black_level", "white_level", "channel_order")
    export_onnx(options.output, **given(options, "weights", "dtype", "overwrite"), **description)
    print(f"Wrote {options.output}.")
