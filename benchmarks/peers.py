"""What an OpenCV programmer would write instead, written with care."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch

import colorconstancy as cc

_pool = ThreadPoolExecutor(cc.get_num_threads())


def xphoto(name, dtype):
    balancer = getattr(cv2.xphoto, f"create{name}WB")()
    if name == "LearningBased" and dtype == "uint16":
        balancer.setRangeMaxVal(65535)
    return balancer.balanceWhite


def one_read(image):
    """Touch every byte once, on every thread: the limit that memory sets."""
    parts = np.array_split(image.reshape(-1).view(np.uint64), cc.get_num_threads())
    return list(_pool.map(np.max, parts))


def gray_world(image, mask=None):
    return cv2.mean(image, mask)


def shades_of_gray(image, p=6):
    scaled = image.astype(np.float32)
    return cv2.mean(cv2.pow(scaled, p, scaled))


def _taps(order, sigma):
    x = np.arange(-int(3 * sigma + 0.5), int(3 * sigma + 0.5) + 1)
    bell = np.exp(-0.5 * (x / sigma) ** 2)
    return ([1, x, x * x / sigma**2 - 1][order] * bell / bell.sum()).astype(np.float32)


def _derivative(image, dx, dy, sigma):
    across, down = _taps(dx, sigma), _taps(dy, sigma)
    return cv2.sepFilter2D(image, cv2.CV_32F, across, down, borderType=cv2.BORDER_REPLICATE)


def _gradient(image, sigma):
    return cv2.magnitude(_derivative(image, 1, 0, sigma), _derivative(image, 0, 1, sigma))


def general_gray_world(image, sigma):
    return shades_of_gray(_derivative(image, 0, 0, sigma))


def gray_edge(image, sigma, order=1):
    if order == 1:
        return cv2.mean(_gradient(image, sigma))
    xx, xy, yy = (_derivative(image, 2 - dy, dy, sigma) for dy in range(3))
    return cv2.mean(cv2.magnitude(cv2.magnitude(xx, yy), xy * 2))


def white_patch(image):
    histograms = [cv2.calcHist([image], [c], None, [65536], [0, 65536]).cumsum() for c in range(3)]
    return [counts.searchsorted(0.99 * counts[-1]) for counts in histograms]


def bright_pixels(image):
    brightness = cv2.transform(image.astype(np.float32), np.ones((1, 3)))
    rank = int(brightness.size * 0.97)
    cut = np.partition(brightness.ravel(), rank)[rank]
    return cv2.mean(image, (brightness >= cut).view(np.uint8))


def pca(image):
    projection = cv2.transform(image.astype(np.float32), np.array([cv2.mean(image)[:3]])).ravel()
    count = int(projection.size * 0.035)
    ordered = np.partition(projection, count)
    low, high = ordered[count], np.partition(ordered, -count)[-count]
    kept = image.reshape(-1, 3)[np.flatnonzero((projection <= low) | (projection >= high))]
    kept = kept.astype(np.float32)
    return np.linalg.eigh(kept.T @ kept).eigenvectors[:, -1]


def grayness_index(image):
    scaled = image.astype(np.float32)
    scaled *= 1 / scaled.max()
    ones = np.ones((1, 3))
    rejected = cv2.inRange(scaled, (0, 0, 0), (0.95,) * 3) == 0
    rejected |= cv2.transform(scaled, ones) <= 0.0315
    blurred = cv2.blur(scaled, (7, 7))
    rejected |= cv2.inRange(_gradient(blurred, 0.5), (0, 0, 0), (1e-4,) * 3) > 0
    red, _, blue = cv2.split(blurred)
    total = cv2.transform(blurred, ones) + 1e-9
    index = cv2.magnitude(*(_gradient(cv2.log(c / total + 1e-9), 0.5) for c in (red, blue)))
    index[rejected] = 1
    index = cv2.blur(index, (7, 7))
    cut = np.partition(index.ravel(), index.size // 1000)[index.size // 1000]
    return cv2.mean(image, (index <= cut).view(np.uint8))


def squeezenet():
    """Return the paper's inference: its network on the image at half scale, in plain PyTorch."""
    network = cc.fc4.PaperFC4().eval()

    @torch.inference_mode()
    def estimate(image):
        half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return network(torch.from_numpy(half.astype(np.float32)).permute(2, 0, 1)[None])

    return estimate


def srgb_matrix(image, matrix):
    """Apply a matrix to uint8 sRGB in linear light."""
    linear = cv2.LUT(image, cc.color.srgb_to_linear(np.arange(256) / 255).astype(np.float32))
    mixed = cv2.max(cv2.transform(linear, matrix), 0)
    return cv2.convertScaleAbs(cv2.pow(mixed, 1 / 2.4), alpha=1.055 * 255, beta=-0.055 * 255)
