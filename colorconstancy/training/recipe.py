"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a training run's result, apart from its data.

    The defaults made the default weights.
    """

    architecture: str = "cascade"
    """``"cascade"`` or ``"squeezenet"``. Not used when training starts from weights."""
    input_size: int = 64
    """The side that images are shrunk to. Not used when training starts from weights."""
    crop_size: int = 48
    """The side that random crops of those are resampled to."""
    steps: int = 50_000
    batch_size: int = 32
    learning_rate: float = 3e-3
    """The peak, reached after a short warm-up. It then falls linearly to zero."""
    weight_decay: float = 0.05
    photo_share: float = 0.375
    """The part of each batch that is rendered as photos. Without any, JPEGs come out pink."""
    channel_mixing: float = 0.04
    """How far simulated cameras' colours stray from those of the real ones."""
    relighting: float = 0.08
    """The standard deviation of the log gains that vary each illuminant."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("input_size", "crop_size", "steps", "batch_size", "learning_rate"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name}={getattr(self, name)!r} must be positive.")
        if not 0 <= self.photo_share <= 1:
            raise ValueError(f"photo_share={self.photo_share!r} must be from 0 to 1.")
