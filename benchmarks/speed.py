"""Time the public calls beside OpenCV: python benchmarks/speed.py [--wide] [--only TEXT]."""

import argparse
from functools import partial

import cv2
import numpy as np
import peers
import torch
from timing import LIGHT, hardware, paired, picture

import colorconstancy as cc

estimate, balance = cc.estimate_illuminant, cc.white_balance


def headline():
    """Yield what is timed, our call, the peer's name, its call, and the input: all on 12 MP."""
    for method, name in [
        ("gray_world", "Grayworld"),
        ("fc4", "LearningBased"),
        ("white_patch", "Simple"),
    ]:
        for dtype in ("uint8",) if name == "Simple" else ("uint8", "uint16"):
            ours, peer = partial(balance, method=method), peers.xphoto(name, dtype)
            yield f"balance {dtype}, {method}", ours, f"xphoto {name}WB", peer, picture(dtype)
    for dtype, white in [("uint8", 255), ("uint16", 65535), ("float32", 1)]:
        ours = partial(estimate, method="gray_world", encoding="linear", white_level=white)
        yield (
            f"gray_world, linear {dtype}, white_level",
            ours,
            "one read",
            peers.one_read,
            picture(dtype),
        )
    for method, options in [
        ("gray_world", {}),
        ("white_patch", {}),
        ("shades_of_gray", {}),
        ("general_gray_world", {"sigma": 2}),
        ("gray_edge", {"sigma": 2}),
        ("bright_pixels", {}),
        ("pca", {}),
        ("grayness_index", {}),
    ]:
        yield _same_algorithm(method, options)
    yield (
        "fc4, uint16",
        estimate,
        "SqueezeNet-FC4, half scale",
        peers.squeezenet(),
        picture("uint16"),
    )


def _same_algorithm(method, options):
    label = "".join(f", {name}={value}" for name, value in options.items())
    ours, peer = (
        partial(estimate, method=method, **options),
        partial(getattr(peers, method), **options),
    )
    return f"{method}, uint16{label}", ours, "same in OpenCV", peer, picture("uint16")


def wide():
    """Yield the same for other sizes, layouts and options."""
    gray_world, name = partial(balance, method="gray_world"), "xphoto GrayworldWB"
    opencv = peers.xphoto("Grayworld", "uint8")
    for shape in [(64, 64), (224, 224), (1080, 1920), (4000, 6000), (10000, 12000)]:
        size = "x".join(map(str, shape[::-1]))
        for dtype in ("uint8", "uint16"):
            yield (
                f"balance {dtype} {size}, gray_world",
                gray_world,
                name,
                opencv,
                picture(dtype, shape),
            )
        image, learned = picture("uint8", shape), peers.xphoto("LearningBased", "uint8")
        yield f"balance uint8 {size}, fc4", balance, "xphoto LearningBasedWB", learned, image
    mean = partial(estimate, method="gray_world")
    yield "gray_world, uint8 64x64", mean, "cv2.mean", cv2.mean, picture("uint8", (64, 64))
    for dtype in ("float16", "float32", "float64"):
        yield (
            f"balance {dtype}, gray_world",
            gray_world,
            "cv2.mean, multiply",
            _scale,
            picture(dtype),
        )
    image, raw = picture("uint8"), picture("uint16")
    yield "balance uint8 BGR", partial(gray_world, channel_order="bgr"), name, opencv, image
    yield "balance uint8 [..., ::-1]", gray_world, name, opencv, image[..., ::-1]
    yield (
        "balance uint8 cropped",
        gray_world,
        name,
        lambda x: opencv(x.copy()),
        image[100:-100, 100:-100],
    )

    def with_alpha(rgba):
        balanced = cv2.cvtColor(opencv(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)), cv2.COLOR_RGB2RGBA)
        return cv2.mixChannels([rgba], [balanced], [3, 3])

    yield (
        "balance uint8 RGBA",
        gray_world,
        name,
        with_alpha,
        cv2.cvtColor(image, cv2.COLOR_RGB2RGBA),
    )
    planar, first = np.stack(cv2.split(image)), partial(gray_world, channel_axis=-3)
    yield "balance uint8 CHW", first, name, lambda x: cv2.split(opencv(cv2.merge(list(x)))), planar
    yield (
        "balance uint8 tensor",
        gray_world,
        name,
        lambda x: opencv(x.numpy()),
        torch.from_numpy(image),
    )
    mask = np.tri(*raw.shape[:2], dtype=np.uint8)
    yield (
        "gray_world, uint16, mask",
        partial(mean, mask=mask),
        "cv2.mean",
        partial(cv2.mean, mask=mask),
        raw,
    )
    yield "balance uint16, black_level", partial(gray_world, black_level=512), name, opencv, raw
    yield _same_algorithm("shades_of_gray", {"p": 2.5})
    yield _same_algorithm("gray_edge", {"sigma": 2, "order": 2})
    yield _same_algorithm("gray_edge", {"sigma": 12})
    bradford = partial(cc.apply_white_balance, illuminant=LIGHT, adaptation="bradford")
    mixing = partial(peers.srgb_matrix, matrix=np.eye(3) + 0.1)
    yield "apply uint8, bradford", bradford, "same in OpenCV", mixing, image
    batch, learned = (
        np.stack([picture("uint8", (224, 224))] * 256),
        peers.xphoto("LearningBased", "uint8"),
    )
    yield "balance 256 x 224x224, gray_world", gray_world, name, lambda b: [*map(opencv, b)], batch
    yield (
        "fc4, 256 x 224x224",
        estimate,
        "xphoto LearningBasedWB",
        lambda b: [*map(learned, b)],
        batch,
    )


def _scale(image):
    image = image.astype(np.float32) if image.dtype == np.float16 else image
    mean = cv2.mean(image)
    return cv2.multiply(image, (mean[1] / mean[0], 1, mean[1] / mean[2], 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wide", action="store_true", help="other sizes, layouts and options")
    parser.add_argument("--only", default="", help="time only the rows that contain this text")
    arguments = parser.parse_args()
    cv2.setNumThreads(cc.get_num_threads())
    torch.set_num_threads(cc.get_num_threads())
    print(f"{hardware()}\n\n| Ours | ms | Peer | ms | Speed-up |\n|---|--:|---|--:|--:|")
    for label, ours, peer_name, peer, image in wide() if arguments.wide else headline():
        if arguments.only in label:
            mine, theirs = paired(partial(ours, image), partial(peer, image))
            print(
                f"| {label} | {mine:.3g} | {peer_name} | {theirs:.4g} | {theirs / mine:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
