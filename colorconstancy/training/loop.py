"""Train a model: make or load its network, read its data, and fit one to the other."""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from .._files import PathLike, require_folder
from ..datasets import Sample
from ..fc4.inference import Device, Weights
from ..fc4.model import Model, load
from ..fc4.networks import ARCHITECTURES, FFCC, CascadeFC4, CorrectedMoments, PaperFC4, build
from ..fc4.networks.backbones import load_imagenet
from ..fc4.patches import PAPER_SIDE
from ..fc4.runner import choose_device
from . import cluster, provenance
from .checkpoint import origin
from .descent import Descent, history
from .recipe import Recipe, find_recipe
from .store import ImageStore

_NARROW = {"widths": (16, 32, 48), "vote_width": 16}
_WIDE = {"widths": (16, 48, 96), "vote_width": 24}


def train(
    samples: Sequence[Sample],
    recipe: Recipe | str | None = None,
    *,
    weights: Weights | None = None,
    scenes_from: Sequence[Sample] = (),
    checkpoint: PathLike | None = None,
    log: PathLike | None = None,
    device: Device = None,
    mixed_precision: bool | None = None,
    compile: bool = False,
    progress: bool = True,
) -> Model:
    """Train a network on labelled images.

    The model is that of the last step: nothing is chosen by its score on any data. Under
    ``torchrun``, the processes share each batch and all return the same model.

    Parameters
    ----------
    samples : sequence of Sample
        From `~colorconstancy.datasets.read_labels`; add the lists of several datasets together.
    recipe : Recipe or str, optional
        Or a name in `RECIPES`. The default is ``"default"``, or ``"fine-tune"`` given `weights`.
    weights : str, path or Model, optional
        Weights to start from, such as ``"default"``. Without them, training starts from scratch.
    scenes_from : sequence of Sample
        Raw frames from other cameras. They are relit with the lights of `samples` and fill half of
        each batch, so that a network learns a camera without narrowing to its few scenes. The
        baselines have no batches, and count every image once.
    checkpoint : path, optional
        A file that holds the run's state, every 30 seconds and at the end. If it exists the run
        resumes from it, and on a CPU with as many threads reaches the result of an unbroken run.
    log : path, optional
        A CSV file of step, training error and learning rate, rewritten as often.
    device : str or torch.device, optional
        The default is the CPU.
    mixed_precision : bool, optional
        Convolve in bfloat16, as is the default on CUDA. It is far slower on a CPU that lacks it.
    compile : bool
        Use ``torch.compile``, which pays off on long runs and needs a C++ compiler.
    progress : bool
        Show progress bars.

    Returns
    -------
    Model
        Pass it as ``weights=``, or write it with `~colorconstancy.fc4.save`.
    """
    recipe = find_recipe(recipe, fine_tuning=weights is not None)
    if not samples:
        raise ValueError("There are no samples to train on.")
    files = [None if path is None else Path(path) for path in (checkpoint, log)]
    for path in filter(None, files):
        require_folder(path)
    progress = progress and cluster.rank() == 0
    with (
        cluster.joined(choose_device(device, torch.device("cpu"))) as device,
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        torch.enable_grad(),
    ):
        defaults = find_recipe(None, fine_tuning=weights is not None)
        recipe, defaults, earlier = cluster.from_leader(partial(origin, files[0], recipe, defaults))
        torch.manual_seed(recipe.seed)
        model = _start(recipe, weights)
        start = None if weights is None else _sha256(model)
        if earlier and start == _sha256(load()):  # The checkpoint will fill the network.
            model, start = replace(model, network=build("cascade", _NARROW)), earlier
        network, recipe = model.network, replace(recipe, crop_size=_crop_size(recipe, model))
        store = ImageStore(samples, model, recipe.augmentation == "paper", progress, scenes_from)
        seen = provenance.record(store.samples, model.training)
        record = {"recipe": asdict(recipe), **seen}
        if isinstance(network, FFCC | CorrectedMoments):
            chunks = torch.arange(len(store)).split(256)
            features = [network.features(x) for picks in chunks for x in store.read(picks, device)]
            network.to(device).fit(torch.cat(features), store.lights.to(device))
        else:
            mixed = device.type == "cuda" if mixed_precision is None else mixed_precision
            descent = Descent(recipe, device, files[0], files[1], mixed, compile, progress)
            identity = {
                **asdict(recipe),
                "data": store.sha256,
                "starting_weights": start,
                "has_photos": bool(store.is_photo.any()),
                "masks_or_levels": store.photo_settings,
                "defaults": asdict(defaults),
            }
            errors = descent.run(network, store, identity)
            record["history"] = history(errors, recipe.steps)
        if isinstance(network, CascadeFC4) and recipe.remember_lights:
            raw = torch.arange(len(store))[store.is_own & ~store.is_photo]
            frames = (x for picks in raw.split(32) for x in store.read(picks, device))
            network.eval().remember(store.lights[raw], frames)
    return Model(network.cpu().eval(), model.input_size, record)


def _start(recipe: Recipe, weights: Weights | None) -> Model:
    if weights is not None:
        model = copy.deepcopy(weights) if isinstance(weights, Model) else load(weights)
        if isinstance(model.network, CascadeFC4):
            model.network.remember(torch.empty(0, 3))
        if recipe.architecture in ("ffcc", "corrected_moments"):
            raise ValueError(
                f"{recipe.architecture} is fitted afresh; give no weights to start from."
            )
    elif recipe.architecture in ARCHITECTURES:
        widths = _WIDE if recipe.wide else _NARROW
        settings = widths if recipe.architecture == "cascade" else {}
        model = Model(build(recipe.architecture, settings), recipe.input_size)
    else:
        size = recipe.input_size if recipe.pooling == "fc" else None
        network = PaperFC4(recipe.architecture, recipe.confidence, recipe.pooling, size)
        if recipe.pretrained:
            load_imagenet(network.backbone, recipe.architecture)
        model = Model(network, recipe.input_size)
    return model


def _crop_size(recipe: Recipe, model: Model) -> int:
    fixed, smallest = model.network.settings.get("size"), model.network.smallest_input
    suited = max(model.input_size * 3 // 4, smallest) if model.input_size else PAPER_SIDE
    size: Any = recipe.crop_size or fixed or suited
    if size < smallest or fixed not in (None, size):
        raise ValueError(f"This network needs a crop_size of {fixed or f'at least {smallest}'}.")
    return size


def _sha256(model: Model) -> str:
    tensors = model.network.state_dict().values()
    return hashlib.sha256(b"".join(t.cpu().numpy().tobytes() for t in tensors)).hexdigest()
