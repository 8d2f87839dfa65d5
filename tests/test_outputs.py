import gc
import tracemalloc

import numpy as np
import pytest
import torch

import colorconstancy as cc
from colorconstancy import _outputs


def balanced(value):
    """Return a result of 36 MB, large enough to be recycled."""
    image = np.broadcast_to(np.float64([value, 2 * value, value]), (1000, 1500, 3))
    return cc.apply_white_balance(image, [1, 2, 1], clip=False)


def test_a_freed_result_lends_its_memory_to_the_next():
    balanced(1)
    tracemalloc.start()
    result = balanced(2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.nbytes / 2
    assert (result == 4).all()


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x[5:7, ::-1].T,
        lambda x: x.view(np.recarray),
        lambda x: np.lib.stride_tricks.sliding_window_view(x[0], 2, axis=0),
        lambda x: x.data,
        torch.from_numpy,
        np.from_dlpack,
    ],
)
def test_any_view_keeps_a_result_whole(view):
    kept = view(balanced(1))
    gc.collect()
    balanced(2), balanced(3)
    assert (np.asarray(kept) == 2).all()


def test_a_large_result_can_be_locked_and_unlocked():
    result = balanced(1)
    result.flags.writeable = False
    result.flags.writeable = True
    result[0] = 7
    assert result.max() == 7


@pytest.mark.parametrize(("megabytes", "kept"), [(40, 42), (300, 0)])
def test_one_result_at_most_is_kept_and_no_huge_one(megabytes, kept):
    tracemalloc.start()
    results = [_outputs.empty((megabytes << 20,), np.dtype("u1")) for _ in range(3)]
    del results
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held >> 20 == kept
