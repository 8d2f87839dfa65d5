"""The statistical methods in plain NumPy and SciPy, on linear float64 images."""

import numpy as np
from scipy import ndimage


def taps(order, sigma):
    x = np.arange(-np.floor(3 * sigma + 0.5), np.floor(3 * sigma + 0.5) + 1)
    gauss = np.exp(-(x**2) / (2 * sigma**2))
    if order == 0:
        return gauss / gauss.sum()
    if order == 1:
        return x * gauss / (x * x * gauss).sum()
    second = (x**2 / sigma**4 - 1 / sigma**2) * gauss
    second -= second.mean()
    return second / (0.5 * x * x * second).sum()


def derivative(image, dy, dx, sigma):
    down = ndimage.correlate1d(image, taps(dy, sigma), 0, mode="nearest")
    return ndimage.correlate1d(down, taps(dx, sigma), 1, mode="nearest")


def gradient(image, sigma):
    return np.hypot(derivative(image, 0, 1, sigma), derivative(image, 1, 0, sigma))


def gray_edge(image, order=1, p=1, sigma=1):
    if order == 2:
        xx, xy, yy = (derivative(image, dy, 2 - dy, sigma) for dy in range(3))
        image = np.sqrt(xx**2 + 4 * xy**2 + yy**2)
    else:
        image = gradient(image, sigma) if order else derivative(image, 0, 0, sigma)
    border = int(sigma + 1)
    return shades_of_gray(image[border:-border, border:-border], p)


def general_gray_world(image, p=6, sigma=1):
    return gray_edge(image, 0, p, sigma)


def shades_of_gray(image, p=6):
    return np.linalg.norm(image.reshape(-1, 3) / image.max(), p, axis=0)


def gray_world(image):
    return image.reshape(-1, 3).mean(0)


def white_patch(image, percentile=99):
    return np.percentile(image.reshape(-1, 3), percentile, axis=0)


def bright_pixels(image, percent=3):
    pixels = image.reshape(-1, 3)
    count = int(np.ceil(len(pixels) * percent / 100))
    return pixels[np.argsort(pixels.sum(1))[-count:]].mean(0)


def pca(image, percent=3.5):
    pixels = image.reshape(-1, 3)
    count = int(np.ceil(round(len(pixels) * percent / 100, 6)))
    order = np.argsort(pixels @ pixels.mean(0))
    kept = pixels[np.r_[order[:count], order[-count:]]]
    return np.abs(np.linalg.svd(kept, full_matrices=False).Vh[0])


def grayness_index(image, percent=0.1):
    padded = np.pad(image / image.max(), ((8, 8), (8, 8), (0, 0)), "edge")
    rejected = (padded.max(2) >= 0.95) | (padded.sum(2) <= 0.0315)
    blurred = ndimage.uniform_filter(padded, (7, 7, 1))
    rejected |= (gradient(blurred, 0.5) <= 1e-4).all(2)
    shares = np.log(blurred[..., ::2] / blurred.sum(2, keepdims=True))
    index = np.linalg.norm(gradient(shares, 0.5), axis=2)
    index = ndimage.uniform_filter(np.maximum(index, rejected), 7)
    index = np.where(rejected, np.inf, index)[8:-8, 8:-8]
    count = max(int(index.size * percent / 100), 32)
    return image.reshape(-1, 3)[np.argsort(index, axis=None)[:count]].mean(0)
