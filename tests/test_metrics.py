import csv
from dataclasses import astuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import colorconstancy as cc
from colorconstancy.metrics import angular_error, reproduction_error, summarize

colours = st.tuples(*[st.floats(0.01, 100)] * 3).map(np.array)


@given(colours, st.floats(1e-6, 179), st.floats(1e-9, 1e9))
def test_angle_of_a_known_rotation_at_any_length(colour, degrees, length):
    axis = np.cross(colour, [1, -1, 0])
    turn = Rotation.from_rotvec(degrees * axis / np.linalg.norm(axis), degrees=True)
    assert angular_error(length * turn.apply(colour), colour) == pytest.approx(degrees, rel=1e-6)


@given(colours, colours, colours)
def test_reproduction_error_does_not_depend_on_the_light(estimate, truth, light):
    relit = reproduction_error(estimate * light, truth * light)
    assert relit == pytest.approx(reproduction_error(estimate, truth), abs=1e-9)


def test_reproduction_error_closed_form():
    expected = np.degrees(np.arccos(4 / np.sqrt(3 * 6)))
    assert reproduction_error([1, 1, 1], [1, 1, 2]) == pytest.approx(expected)


def test_broadcasts():
    assert angular_error(np.ones((4, 1, 3)), np.ones((5, 3))).shape == (4, 5)


def test_no_direction_is_nan():
    assert np.isnan(angular_error([[0, 0, 0], [np.nan, 1, 1]], [1, 1, 1])).all()


def test_gradient_is_finite_at_zero_error():
    light = torch.tensor([0.5, 0.8, 0.3], requires_grad=True)
    error = angular_error(light, light.detach())
    error.backward()
    assert error == 0
    assert light.grad.isfinite().all()


def test_summary_of_one_to_eight():
    summary = summarize(np.arange(8, 0, -1))
    assert astuple(summary)[:7] == pytest.approx((4.5, 4.5, 4.5, 1.5, 7.5, 7.65, 8))
    assert summary.geometric_mean == pytest.approx((4.5**3 * 1.5 * 7.5) ** 0.2)


def test_summary_of_one_error():
    assert astuple(summarize([2])) == pytest.approx((2,) * 8)


@pytest.mark.parametrize("errors", [[], [1, np.nan], [-1]])
def test_bad_errors(errors):
    with pytest.raises(ValueError, match="errors"):
        summarize(errors)


def test_reproduces_the_grayness_index_authors(data):
    with (data / "reference" / "grayness-index-gehler-shi.csv").open() as file:
        rows = list(csv.DictReader(file))
    estimates, truths = (
        [[float(row[f"{kind}_{c}"]) for c in "rgb"] for row in rows]
        for kind in ("estimate", "true")
    )
    errors = cc.metrics.angular_error(estimates, truths)
    assert errors == pytest.approx(np.degrees([float(r["error_radians"]) for r in rows]), abs=0.01)
    assert astuple(summarize(errors))[:3] == pytest.approx((3.0708, 1.8711, 2.1568), abs=0.002)
