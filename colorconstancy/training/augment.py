"""Turn labelled raw thumbnails into varied raw frames, as other cameras would see them."""

import math

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, grid_sample, interpolate

# Log camera RGB of grass, dark leaves, red and yellow petals, the sky, and pink petals.
_VIVID = (
    (-0.3, 0, -1),
    (-0.45, 0, -0.6),
    (1.3, 0, -0.8),
    (0.5, 0, -1.6),
    (-0.6, 0, 0.6),
    (0.8, 0, 0.4),
)


def uniform(low: float, high: float, like: Tensor) -> Tensor:
    """Draw one (N, 1, 1, 1) number for each image of a batch."""
    return like.new_empty(len(like), 1, 1, 1).uniform_(low, high)


def chance(probability: float, like: Tensor) -> Tensor:
    """Pick each image of a batch with a probability."""
    return uniform(0, 1, like) < probability


def mean_level(images: Tensor) -> Tensor:
    """Return the (N, 1, 1, 1) mean of each image, as a divisor."""
    return images.mean((1, 2, 3), keepdim=True).clamp_min(1e-9)


def mix(matrices: Tensor, images: Tensor) -> Tensor:
    """Multiply the pixels of each image by its 3x3 matrix."""
    return (matrices @ images.flatten(2)).view_as(images).clamp_min(0)


def jitter(spread: float, like: Tensor) -> Tensor:
    """Draw (N, 3, 3) matrices whose rows sum to 0: adding one to a matrix leaves white alone."""
    noise = spread * like.new_empty(len(like), 3, 3).normal_()
    return noise - torch.diag_embed(noise.sum(2))


def gains(spread: float, like: Tensor) -> Tensor:
    """Draw (N, 3, 1, 1) log-normal channel gains."""
    return like.new_empty(len(like), 3, 1, 1).log_normal_(0, max(spread, 1e-12))


def crop(images: Tensor, size: int, smallest: float, as_paper: bool = False) -> Tensor:
    """Cut a turned and mirrored square from each image, of at least `smallest` of its shorter side.

    The paper turns by up to 30 degrees. Otherwise turns are quarters, half with a slight tilt.
    """
    side = uniform(math.log(smallest), 0, images).exp()
    if as_paper:
        angle = uniform(-math.pi / 6, math.pi / 6, images)
    else:
        quarters = uniform(0, 4, images).floor()
        angle = quarters * math.pi / 2 + uniform(-0.3, 0.3, images) * chance(0.5, images)
    steps = (torch.arange(size, device=images.device) * 2 + 1) / size - 1
    x = steps[:, None] * side * torch.where(chance(0.5, images), -1, 1)
    y = steps[:, None, None] * side
    turned = torch.cat([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], 3)
    height, width = images.shape[2:]
    aspect = min(height, width) / images.new_tensor([width, height])
    centre = torch.cat([uniform(-1, 1, images), uniform(-1, 1, images)], 3) * (1 - side * aspect)
    grid = turned * aspect + centre
    # Thumbnails are point samples, while a large image is averaged down: learn both.
    half = 0 if as_paper else len(images) // 2
    return torch.cat(
        [
            grid_sample(images[:half], grid[:half], "nearest", align_corners=False),
            grid_sample(images[half:], grid[half:], "bilinear", align_corners=False),
        ]
    )


def relight_as_paper(scenes: Tensor, lights: Tensor, spread: float) -> tuple[Tensor, Tensor]:
    """Return white-balanced scenes under their lights times uniform gains, and those lights."""
    lights = lights * torch.empty_like(lights).uniform_(1 - spread, 1 + spread)
    return scenes * lights, lights


def other_camera(
    scenes: Tensor, lights: Tensor, mixing: float, relighting: float
) -> tuple[Tensor, Tensor]:
    """Return white-balanced scenes as raw frames of a camera like their own, and their lights."""
    identity = torch.eye(3, device=scenes.device)
    oddness = torch.where(chance(0.1, scenes), 3, 1)  # A few cameras are far from all others.
    lights = lights * gains(relighting, scenes) ** oddness
    saturation = gains(4 * mixing, scenes)[:, :1, 0]
    matrices = identity * saturation + (1 - saturation) / 3 + jitter(mixing, scenes)
    return mix(matrices, scenes) * lights, lights


def splice(scenes: Tensor, probability: float, shift: int = 1) -> Tensor:
    """Replace up to half of some white-balanced scenes with another, at the same exposure."""
    level = mean_level(scenes)
    across = torch.linspace(0, 1, scenes.shape[-1], device=scenes.device)
    taken = (across < uniform(0, 0.5, scenes)) & chance(probability, scenes)
    return torch.where(taken, (scenes / level).roll(shift, 0) * level, scenes)


def recompose(scenes: Tensor) -> Tensor:
    """Make new white-balanced scenes: splice them the other way, and vary their shading."""
    scenes = splice(scenes.mT, 0.5, 2).mT
    patches = scenes.new_empty(len(scenes), 1, 3, 3).normal_(0, 0.5)
    scenes = (
        scenes * interpolate(patches, scenes.shape[2:], mode="bilinear", align_corners=True).exp()
    )
    shading = scenes.mean(1, keepdim=True) / mean_level(scenes) + 1e-3
    return scenes * shading ** uniform(-0.25, 0.25, scenes)


def swap_lights(lights: Tensor, probability: float) -> Tensor:
    """Give some scenes the light of another."""
    return torch.where(chance(probability, lights), lights.roll(3, 0), lights)


def sensor_flaws(frames: Tensor) -> Tensor:
    """Add clipping, shot noise and a slightly wrong black level to raw frames."""
    exposure = torch.where(chance(0.3, frames), uniform(0.4, 1, frames), 1)
    frames = frames.minimum(frames.amax((1, 2, 3), keepdim=True) * exposure)
    level = mean_level(frames)
    noise = torch.randn_like(frames) * (frames * level).sqrt() * uniform(0, 0.2, frames).square()
    return ((frames + noise + 0.015 * level * torch.randn_like(level)) * (frames > 0)).clamp_min(0)


def second_view(images: Tensor) -> Tensor:
    """Turn and shift images, add a little noise, and leave out a few pixels."""
    images = images.rot90(1, (2, 3)).roll(1, 2)
    return images * (1 + 0.02 * torch.randn_like(images)) * (torch.rand_like(images[:, :1]) > 0.03)


def _tints(scenes: Tensor) -> Tensor:
    """Return each pixel's colour without its brightness."""
    return (scenes + 1e-4) / (scenes.mean(1, keepdim=True) + 1e-4)


def restyle(scenes: Tensor) -> Tensor:
    """Give some white-balanced scenes the richer colours or the soft focus of photographs."""
    tints = _tints(scenes) ** uniform(0.4, 2, scenes).clamp_min(1)
    scenes = scenes.mean(1, keepdim=True) * tints / tints.mean(1, keepdim=True)
    small = adaptive_avg_pool2d(scenes, max(scenes.shape[-1] // 4, 1))
    blurred = interpolate(small, scenes.shape[2:], mode="bilinear")
    return scenes.lerp(blurred, uniform(-1.5, 1.3, scenes).clamp(0, 1))


def vivid(scenes: Tensor) -> Tensor:
    """Fill white-balanced scenes with one strong colour, as leaves, petals or the sky do."""
    shading = scenes.mean(1, keepdim=True)
    relief = (shading / mean_level(scenes) + 0.05).log()
    patches = scenes.new_empty(len(scenes), 3, 4, 4).normal_()
    patches = interpolate(patches, scenes.shape[2:], mode="bicubic", align_corners=True)
    hue = scenes.new_tensor(_VIVID)[torch.randint(len(_VIVID), (len(scenes),)), :, None, None]
    hue = hue * uniform(0.7, 1.4, scenes) + gains(0.15, scenes).log()
    # Such surfaces are paler where they are brighter, and shift in hue from place to place.
    drift = hue * uniform(-0.3, 0.1, scenes) + gains(0.08, scenes).log()
    colour = (hue + drift * relief + patches * uniform(0, 0.25, scenes)).exp()
    light = (relief * uniform(0.4, 1, scenes) + patches[:, :1] * uniform(0, 0.5, scenes)).exp()
    surface = _tints(scenes) ** uniform(0, 0.6, scenes) * colour / colour.mean(1, keepdim=True)
    return light * surface * (chance(0.5, scenes) | (shading > 0))


def _disc(like: Tensor, radius: Tensor, wander: float) -> Tensor:
    """Return (N, 1, H, W) distances from a point near the centre, in units of `radius`."""
    steps = torch.linspace(-1, 1, like.shape[-1], device=like.device)
    x, y = (axis - uniform(-wander, wander, like) for axis in (steps, steps[:, None]))
    return (x * x + y * y).sqrt() / radius


def vignette(images: Tensor, probability: float) -> Tensor:
    """Show some images as a disc on near-black, as a microscope or a dermatoscope does."""
    outside = (_disc(images, uniform(0.5, 1.1, images), 0.1) > 1) & chance(probability, images)
    black = images.mean((1, 2, 3), keepdim=True) * uniform(0, 0.35, images).square()
    return torch.where(outside, black * gains(0.2, images), images)


def paint(scenes: Tensor, probability: float) -> Tensor:
    """Put a large object into some white-balanced scenes: skin or wood, or of any colour."""
    warm = scenes.new_tensor([1.45, 1, 0.68])[:, None, None] ** uniform(0.5, 1.8, scenes)
    colour = torch.where(chance(0.5, scenes), warm * gains(0.05, scenes), gains(0.6, scenes))
    shading = scenes.mean(1, keepdim=True)
    # The scene's own shading roughens the outline.
    relief = (shading / shading.mean((2, 3), keepdim=True).clamp_min(1e-9)).clamp(0.2, 3).log()
    inside = _disc(scenes, uniform(0.4, 1.1, scenes), 0.6) + relief * uniform(-0.3, 0.3, scenes) < 1
    surface = scenes.lerp(shading, 0.7) * colour / colour.mean(1, keepdim=True)
    return torch.where(inside & chance(probability, scenes), surface, scenes)


def drain(scenes: Tensor, probability: float) -> tuple[Tensor, Tensor]:
    """Make some white-balanced scenes colourless, as charts and documents are, and say which."""
    picked = chance(probability, scenes)
    shading = scenes.mean(1, keepdim=True)
    grain = torch.rand_like(shading) ** uniform(-1, 1, scenes).relu()
    grain = grain * (torch.randn_like(scenes) * uniform(0, 0.025, scenes)).exp()
    return torch.where(picked, shading ** uniform(0, 1.5, scenes) * grain, scenes), picked
