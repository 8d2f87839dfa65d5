"""Paired timing, and the images to time on."""

import platform
import statistics
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage.data

import colorconstancy as cc

LIGHT = np.float32([0.55, 0.8, 0.4])
TWELVE_MP = 3000, 4000


@cache
def _light_field(shape):
    photo = cv2.resize(
        skimage.data.stereo_motorcycle()[0], shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    linear = cv2.LUT(photo, cc.color.srgb_to_linear(np.arange(256) / 255).astype("f4"))
    linear += np.random.default_rng(0).random(linear.shape, "f4") * 0.01
    return np.minimum(linear * (LIGHT * 1.35), 1)


@cache
def picture(dtype, shape=TWELVE_MP):
    """Return a photo with a cast, noise and blown highlights: sRGB if uint8, else linear."""
    linear = _light_field(shape)
    if dtype == "uint8":
        return np.rint(cc.color.linear_to_srgb(np.arange(65536) / 65535) * 255).astype("u1")[
            picture("uint16", shape)
        ]
    return np.rint(linear * 65535).astype("u2") if dtype == "uint16" else linear.astype(dtype)


def _seconds(call, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def paired(*calls, budget=1.5):
    """Return each call's median milliseconds, over rounds in which they take turns."""
    for call in calls:
        call()
    first = [_seconds(call, 1) for call in calls]
    repeats = [max(int(0.03 / seconds), 1) for seconds in first]
    rounds = int(np.clip(budget / np.dot(first, repeats), 3, 15))
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, count, record in zip(calls, repeats, times, strict=True):
            time.sleep(0.01)  # Lets the other side's spinning threads go to sleep.
            record.append(_seconds(call, count))
    return [1000 * statistics.median(record) for record in times]


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    name = names[0] if names else platform.processor()
    return f"{name}, {cc.get_num_threads()} threads, OpenCV {cv2.__version__}"
