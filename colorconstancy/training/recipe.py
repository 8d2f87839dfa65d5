"""The settings of a training run."""

from dataclasses import dataclass, replace
from typing import Literal, get_args, get_type_hints


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a training run's result, apart from its data.

    The defaults made the default weights. The first five fields and `wide` are not used when
    training starts from weights.
    """

    architecture: str = "cascade"
    """``"cascade"``, ``"ffcc"``, ``"corrected_moments"``, or a backbone of `~.PaperFC4`."""
    confidence: Literal["explicit", "implicit"] = "explicit"
    """See `~.PaperFC4`."""
    pooling: Literal["weighted", "average", "fc"] = "weighted"
    """See `~.PaperFC4`."""
    pretrained: bool = False
    """Start the backbone from ImageNet weights, which are downloaded."""
    input_size: int | None = 64
    """The side that images are shrunk to. None trains on originals, and halves to estimate."""
    crop_size: int | None = 40
    """The side that random crops are resampled to. None suits it to the network."""
    smallest_crop: float = 0.55
    """A crop's side is log-uniform, from this share of the image's shorter side to all of it."""
    steps: int = 18_000
    batch_size: int = 48
    """Over all processes together."""
    optimizer: Literal["muon", "adam"] = "muon"
    """Muon for 3x3 convolutions with AdamW for the rest, or Adam with L2 decay for all."""
    learning_rate: float = 6e-3
    schedule: Literal["linear", "constant"] = "linear"
    """``"linear"`` warms up briefly and then falls to zero."""
    weight_decay: float = 0.1
    augmentation: Literal["scenes", "cameras", "paper"] = "scenes"
    """``"cameras"`` simulates other cameras. ``"scenes"`` also varies shading, swaps lights, and
    adds clipping, noise, vivid photos and second views of images, whose estimates must agree.
    ``"paper"`` crops, turns, flips and relights the originals."""
    photo_share: float = 0.3125
    """The part of each batch that is rendered as photos. Without any, JPEGs come out pink."""
    channel_mixing: float = 0.04
    """How far simulated cameras' colours stray from those of the real ones."""
    relighting: float = 0.04
    """The deviation of the log gains on each light; the paper's are uniform within 1 ± it."""
    seed: int = 0
    remember_lights: bool = False
    """Have the default network favour the data's own lights, which suits one or a few cameras."""
    wide: bool = True
    """Give a ``"cascade"`` 240,000 parameters. Otherwise it has 90,000, and is a little faster."""
    keep_statistics: bool = False
    """Leave batch normalisation's statistics as they are. A few images would mislead them."""
    light_sharing: float = 0
    """The part of raw ``"scenes"`` that get a light of like warmth from any camera in the data."""

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(Recipe).items():
            value, choices = getattr(self, name), get_args(kind)
            if choices and isinstance(choices[0], str):
                if value not in choices:
                    raise ValueError(f"{name}={value!r} must be one of {', '.join(choices)}.")
            elif not isinstance(value, int | float if kind is float else kind):
                raise TypeError(f"{name}={value!r} must be {getattr(kind, '__name__', kind)}.")
        for name in ("smallest_crop", "steps", "batch_size", "learning_rate"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name}={getattr(self, name)!r} must be positive.")
        shares = "smallest_crop", "photo_share", "channel_mixing", "relighting", "light_sharing"
        for name in shares:
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name}={getattr(self, name)!r} must be from 0 to 1.")


_PAPER = Recipe(
    architecture="squeezenet",
    confidence="implicit",
    pretrained=True,
    input_size=None,
    crop_size=512,
    smallest_crop=0.1,
    steps=100_000,  # The paper gives no length.
    batch_size=16,
    optimizer="adam",
    learning_rate=3e-4,
    schedule="constant",
    weight_decay=5e-5,
    augmentation="paper",
    photo_share=0,
    channel_mixing=0,
    relighting=0.4,
)
RECIPES = {
    "default": Recipe(),
    "fine-tune": Recipe(
        crop_size=None,
        steps=600,
        batch_size=32,
        learning_rate=1.5e-3,
        weight_decay=0.05,
        channel_mixing=0,
        relighting=0,
        remember_lights=True,
        keep_statistics=True,
    ),
    "squeezenet": Recipe(
        architecture="squeezenet",
        input_size=96,
        crop_size=96,
        steps=2500,
        batch_size=16,
        learning_rate=1e-3,
        weight_decay=0.05,
        augmentation="cameras",
        relighting=0.08,
    ),
    "paper": _PAPER,
    "paper-alexnet": replace(_PAPER, architecture="alexnet", learning_rate=1e-4, relighting=0),
    "ffcc": Recipe(architecture="ffcc"),
    "corrected_moments": Recipe(architecture="corrected_moments"),
}
"""The recipes that have names. Vary one with `dataclasses.replace`."""


def find_recipe(recipe: Recipe | str | None, *, fine_tuning: bool) -> Recipe:
    """Return a recipe as given, by its name, or the default for the kind of run."""
    if isinstance(recipe, Recipe):
        return recipe
    name = recipe or ("fine-tune" if fine_tuning else "default")
    if name not in RECIPES:
        raise ValueError(f"Unknown recipe {name!r}; the recipes are {', '.join(RECIPES)}.")
    return RECIPES[name]
