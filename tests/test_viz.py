import numpy as np
import pytest
from matplotlib import pyplot
from scenes import LIGHT, gray_scene, scene, to_srgb, to_uint16

import colorconstancy as cc


@pytest.fixture(autouse=True)
def _drawn_and_closed():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def pictures(figure):
    return [axes.images[0].get_array() for axes in figure.axes if axes.images]


def test_figure_3_panel_is_rgb_for_bgr_input():
    rgb = to_srgb(scene())
    panels = pictures(cc.viz.analysis(rgb[..., ::-1], channel_order="bgr"))
    assert len(panels) == 5
    assert abs(panels[0] * 255 - rgb).max() < 0.6
    assert abs(panels[4] * 255 - cc.white_balance(rgb)).max() < 1.1
    assert panels[2].argmax() == cc.fc4.analyze(rgb).confidence_map.argmax()


def test_compare_shows_a_raw_frame_bright_and_neutral():
    raw = to_uint16(gray_scene(), 3000) + 512
    figure = cc.viz.compare(raw, ["gray_edge:order=2"], truth=LIGHT, black_level=512)
    assert figure.axes[1].get_title() == "gray_edge:order=2, 0.0° off"
    assert np.ptp(pictures(figure)[1], axis=2).max() < 0.01
    assert pictures(figure)[1].mean() > 0.5


def test_error_and_chromaticity_plots():
    (axes,) = cc.viz.errors({r"_a $\bad{$": [1, 3, 2, 6]}).axes
    assert "mean 3.00" in axes.get_legend().get_texts()[0].get_text()
    (axes,) = cc.viz.chromaticities({"truth": [[2, 5, 3]]}).axes
    assert axes.collections[0].get_offsets().tolist() == [[0.2, 0.3]]
