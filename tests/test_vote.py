"""The chroma vote's histograms."""

import numpy as np
import pytest
import torch
from scenes import scene

import colorconstancy as cc
from colorconstancy.fc4.networks.vote import BIN_WIDTH, BINS, histograms


@pytest.mark.parametrize("mode", [torch.inference_mode, torch.enable_grad], ids=["numba", "torch"])
@pytest.mark.parametrize("kinds", [1, 6, 8])
def test_histograms_share_each_pixel_by_a_triangle(mode, kinds):
    rng = np.random.default_rng(kinds)
    chroma, weights = rng.normal(0, 0.15, (2, 2, 9, 7)), rng.random((2, kinds, 9, 7))
    chroma[0, :, 0, :2] = -5, 5  # Colours out of range count toward the total alone.
    centres = (np.arange(BINS) - (BINS - 1) / 2) * BIN_WIDTH
    shares = (1 - abs(chroma[..., None] - centres) / BIN_WIDTH).clip(0)
    expected = np.einsum("nkhw,nhwi,nhwj->nkij", weights, shares[:, 0], shares[:, 1])
    with mode():
        counts = histograms(torch.tensor(chroma).float(), torch.tensor(weights).float())
    np.testing.assert_allclose(counts, expected / weights.sum((2, 3), keepdims=True), atol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_an_exported_network_still_reads_its_input():
    network, is_photo = cc.fc4.load("default").network, torch.tensor([False])
    first, second = (torch.tensor(scene(seed=s)).float().permute(2, 0, 1)[None] for s in (0, 1))
    network.requires_grad_(False)
    with torch.inference_mode():
        exported = torch.export.export(network, (first, is_photo)).module()
        lights = [call(second, is_photo)[0] for call in (exported, network)]
    torch.testing.assert_close(*lights)
