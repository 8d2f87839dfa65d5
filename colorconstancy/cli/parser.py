"""The commands' arguments."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from .. import __version__

_METHOD = (
    "fc4 (the default), gray_world, white_patch, shades_of_gray, general_gray_world, gray_edge, "
    "bright_pixels, pca, grayness_index, corrected_moments or ffcc; options follow a colon, as in "
    "gray_edge:order=2,sigma=1"
)
_WEIGHTS = "a name such as default, a file, or a URL that ends in #sha256=HASH"


def region(text: str) -> tuple[int, ...]:
    """Parse X,Y,WIDTH,HEIGHT."""
    x, y, width, height = map(int, text.split(","))
    return x, y, width, height


def encoding(text: str) -> str | float:
    """Parse srgb, linear or a gamma."""
    return text if text.lower() in ("srgb", "linear") else float(text)


def _levels(parser: ArgumentParser) -> None:
    parser.add_argument("--black-level", type=float, metavar="N", help="subtracted first")
    parser.add_argument("--white-level", type=float, metavar="N", help="clipped from here up")


def _encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", type=encoding, help="srgb, linear or a gamma")


def _output(parser: ArgumentParser, kind: str, text: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=kind, help=text)
    parser.add_argument("--overwrite", action="store_true", help="replace existing files")


def _roi(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--roi", type=region, metavar="X,Y,W,H", help=text)


def _estimate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="JPEG, PNG, TIFF, raw, or a folder")
    add("--method", help=_METHOD)
    add("--weights", help=_WEIGHTS)
    add("--device", help="cpu, cuda or mps")
    _roi(parser, "look only at this region, in pixels of the picture as a viewer shows it")
    add("--on-empty", choices=["raise", "neutral"], help="for an image with no usable pixel")
    _encoding(parser)
    _levels(parser)
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print one JSON object a line")
    style.add_argument("--csv", action="store_true", help="print CSV")


def _balance(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _output(parser, "DIR", "the folder for the balanced files")
    _estimate(parser)
    add("--reference", type=Path, metavar="FILE", help="give all the light of this file's --roi")
    add("--strength", type=float, metavar="S", help="from 0 to 1, for a partial correction")
    add(
        "--adaptation",
        choices=["diagonal", "bradford", "cat16"],
        help="scale a photo's own channels (the default), or cone responses",
    )
    add(
        "--raw-format", choices=["jpg", "png", "tif"], default="jpg", help="to develop raw files to"
    )
    add("--report", action="store_true", help="write report.html, a before-and-after contact sheet")


def _training(parser: ArgumentParser, weights: str) -> None:
    add = parser.add_argument
    add("labels", nargs="+", type=Path, metavar="LABELS.csv")
    add("--weights", help=f"{weights}: {_WEIGHTS}")
    add(
        "--recipe",
        help="default, fine-tune (the default with --weights), squeezenet, paper, paper-alexnet, "
        "ffcc or corrected_moments",
    )
    add(
        "--scenes-from",
        nargs="+",
        type=Path,
        default=[],
        metavar="LABELS.csv",
        help="other cameras' raw frames, to train on under the lights of yours",
    )
    add("--steps", type=int, help="override the recipe's")
    add("--seed", type=int, help="override the recipe's")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="any field of the recipe")
    add("--device", help="cpu (the default), cuda or mps")
    add("--mixed-precision", action=BooleanOptionalAction, help="bfloat16; the default on CUDA")
    add("--compile", action="store_true", help="use torch.compile")


def _train(parser: ArgumentParser) -> None:
    _output(parser, "FILE", "the weights; a log and a curve go beside them")
    _training(parser, "weights to fine-tune")


def _evaluate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", action="append", help=f"{_METHOD}. Repeat it to compare")
    add(
        "--protocol",
        default="fixed",
        choices=["fixed", "k-fold", "camera-k-fold", "leave-one-dataset-out"],
        help="all but fixed, the default, train learned methods first",
    )
    add("--per-camera", action="store_true", help="report the geometric mean over cameras")
    add("--also-train-on", nargs="+", type=Path, default=[], metavar="LABELS.csv")
    add("--models", type=Path, metavar="DIR", help="keep the trained models here, and resume")
    add("--json", action="store_true", help="print one JSON object for each method and dataset")
    add("--errors", type=Path, metavar="FILE", help="write each image's error as CSV")
    add("--overwrite", action="store_true", help="replace that file")
    _training(parser, "weights to score, or to fine-tune if the protocol trains")


def _prepare(parser: ArgumentParser) -> None:
    layouts = ["gehler-shi", "nus-8", "cube+", "cube++", "intel-tau", "npy", "gray-card"]
    parser.add_argument("layout", choices=layouts)
    parser.add_argument(
        "source", type=Path, help="the folder; or, for gray-card, a CSV of image,x,y,width,height"
    )
    _output(parser, "DIR", "the folder for labels.csv and masks")
    _roi(parser, "for gray-card, a region within the card in every frame")
    _levels(parser)


def _export(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _output(parser, "FILE", "the ONNX file")
    add("--weights", default="default", help=_WEIGHTS)
    add("--dtype", choices=["uint8", "uint16", "float32"], default="uint8", help="of the images")
    add("--channel-order", choices=["rgb", "bgr"])
    _encoding(parser)
    _levels(parser)


def build_parser() -> ArgumentParser:
    """Return the parser of all commands."""
    parser = ArgumentParser("colorconstancy", description="Automatic white balance.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add_arguments, text in [
        (_estimate, "print the illuminant of each image file"),
        (_balance, "write white-balanced copies of image files"),
        (_evaluate, "score methods on labelled images"),
        (_train, "train weights on labelled images; run it again to resume"),
        (_prepare, "make labels.csv from a public dataset or from gray cards"),
        (_export, "write a network, with its preprocessing, as ONNX"),
    ]:
        name = add_arguments.__name__.removeprefix("_")
        add_arguments(commands.add_parser(name, help=text, description=text))
    return parser


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Return those of some options that were given."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}
