"""Write a network and its preprocessing as one ONNX graph."""

from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from .._extras import require
from .._files import PathLike, replacing
from .._image import describe
from .inference import Weights
from .model import Model
from .runner import ready
from .thumbnail import thumbnails


class _Estimator(nn.Module):
    """`estimate` on the device path, with neutral for an image that gives nothing to go on."""

    def __init__(self, model: Model, example: Tensor, description: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.sampling = model.network, model.sampling(*example.shape[1:3])
        self.image = describe(example, **description)
        if self.image.assumes_unit_range:
            self.image.white = 1.0  # A graph cannot refuse floats that are out of range.

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        batch = thumbnails(self.image.holding(pixels, None), *self.sampling)
        is_photo = torch.full((pixels.shape[0],), self.image.curve is not None, dtype=torch.bool)
        light, confidence = self.network(batch, is_photo)[:2]
        answered = batch.amax((2, 3)).amin(1) > 0
        light = torch.where(answered[:, None], light, 3**-0.5)
        return light.flip(1) if self.image.channel_order == "bgr" else light, confidence * answered


def export_onnx(
    path: PathLike,
    weights: Weights = "default",
    *,
    dtype: Literal["uint8", "uint16", "float32"] = "uint8",
    overwrite: bool = False,
    **description: Any,
) -> None:
    """Write an ONNX file that estimates the illuminants of images as they are.

    Its input is ``image``, (N, H, W, 3) with any N and sides of at least 3. Its outputs are
    ``illuminant``, (N, 3), and ``confidence``, (N,).

    Parameters
    ----------
    path : path
    weights : str, path or Model
        Of an FC4 network with a fixed `Model.input_size`.
    dtype : {"uint8", "uint16", "float32"}
        Of the images.
    overwrite : bool
        Replace `path` if it exists.
    **description
        `encoding`, `black_level`, `white_level` and `channel_order`, as for
        `~colorconstancy.estimate_illuminant`. They are fixed in the file.
    """
    require("onnxscript", "Exporting to ONNX")
    if dtype not in ("uint8", "uint16", "float32"):
        raise ValueError(f"dtype={dtype!r} must be 'uint8', 'uint16' or 'float32'.")
    if description.keys() & {"mask", "channel_axis"}:
        raise TypeError("An exported graph takes channels-last images, and no mask.")
    model = ready(weights, torch.device("cpu"))
    if model.architecture not in ("cascade", "paper") or model.input_size is None:
        raise ValueError(
            "Only FC4 networks with a fixed input_size are exported. Give one to these weights "
            "with cc.fc4.Model(cc.fc4.load(FILE).network, 512)."
        )
    example = torch.ones(2, 96, 128, 3, dtype=getattr(torch, dtype))
    sizes = [
        torch.export.Dim("N"),
        *(torch.export.Dim(name, min=3) for name in "HW"),
        torch.export.Dim.STATIC,
    ]
    with replacing(Path(path), overwrite=overwrite) as draft:
        # Exporting first fails loudly, where the ONNX exporter would quietly fix the sizes.
        estimator = _Estimator(model, example, description).eval()
        traced = torch.export.export(estimator, (example,), dynamic_shapes=(sizes,))
        names: dict[str, Any] = {
            "input_names": ["image"],
            "output_names": ["illuminant", "confidence"],
        }
        # The exporter's optimiser takes our guards against log(0) for adding nothing.
        program: Any = torch.onnx.export(
            traced, dynamic_shapes=(sizes,), optimize=False, verbose=False, **names
        )
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # They hold stack traces, with the paths of our files.
        program.save(draft, external_data=False)
