"""The learned baselines of the FC4 paper's tables. They must be fitted to a camera first."""

from typing import Any, Unpack

from .._arrays import ArrayOrTensor
from .._vetting import Options
from .inference import Device, Weights, estimate


def _fitted(architecture: str, weights: Weights | None, device: Device) -> Weights:
    import torch

    from .runner import choose_device, ready

    if weights is None:
        raise ValueError(
            f"{architecture} needs weights= for your camera. Make them with: colorconstancy train "
            f"labels.csv --recipe {architecture} -o FILE"
        )
    found = ready(weights, choose_device(device, torch.device("cpu"))).architecture
    if found != architecture:
        raise ValueError(f"weights={weights!r} are for the {found} network, not {architecture}.")
    return weights


def ffcc(
    image: Any,
    *,
    weights: Weights | None = None,
    device: Device = None,
    **options: Unpack[Options],
) -> ArrayOrTensor:
    """Estimate the illuminant by convolving chroma histograms on a torus.

    Arguments are as for `estimate`, but `weights` is required: train it with ``recipe="ffcc"``.

    References
    ----------
    J. Barron and Y.-T. Tsai, "Fast Fourier color constancy", 2017.
    """
    return estimate(image, weights=_fitted("ffcc", weights, device), device=device, **options)


def corrected_moments(
    image: Any,
    *,
    weights: Weights | None = None,
    device: Device = None,
    **options: Unpack[Options],
) -> ArrayOrTensor:
    """Estimate the illuminant as a linear correction of 19 moments of the edges.

    Arguments are as for `estimate`, but `weights` is required: train it with
    ``recipe="corrected_moments"``.

    References
    ----------
    G. Finlayson, "Corrected-moment illuminant estimation", 2013.
    """
    weights = _fitted("corrected_moments", weights, device)
    return estimate(image, weights=weights, device=device, **options)
