"""The network of the FC4 paper's Figure 2, and the variants of its Table 3."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu

from ..pooling import Prediction, confidence_weighted_pool
from . import backbones
from .clues import unit_peak

_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class PaperFC4(nn.Module):
    """A backbone, a pool, conv6 (6x6, 64 channels), conv7 (1x1) and a pooling layer.

    Parameters
    ----------
    backbone : str
        ``"squeezenet"``, ``"alexnet"`` or a convolutional timm model as ``"timm/NAME"``.
    confidence : {"explicit", "implicit"}
        conv7 gives a colour and a confidence, or three channels whose length is the confidence.
    pooling : {"weighted", "average", "fc"}
        How local estimates merge: by confidence, equally, or by a fully connected layer.
    size : int, optional
        The side of the input, which only ``"fc"`` pooling needs, and then fixes.
    port : bool
        Follow matteo-rizzo/fc4-pytorch: a 2x2 pool of stride 1, conv6 padded by 3, and input from
        0 to 1.
    """

    def __init__(
        self,
        backbone: str = "squeezenet",
        confidence: str = "explicit",
        pooling: str = "weighted",
        size: int | None = None,
        port: bool = False,
    ) -> None:
        super().__init__()
        if confidence not in ("explicit", "implicit"):
            raise ValueError(f"confidence={confidence!r} must be 'explicit' or 'implicit'")
        if pooling not in ("weighted", "average", "fc"):
            raise ValueError(f"pooling={pooling!r} must be 'weighted', 'average' or 'fc'")
        self.settings = {
            "backbone": backbone,
            "confidence": confidence,
            "pooling": pooling,
            "size": size,
            "port": port,
        }
        self.pooling, self.port = pooling, port
        self.smallest_input = 32 if port else {"alexnet": 64, "squeezenet": 48}.get(backbone, 32)
        self.backbone, channels = backbones.create(str(backbone))
        conv7 = nn.Conv2d(64, 4 if confidence == "explicit" else 3, 1)
        # An output that starts below zero would stay dead behind its ReLU.
        nn.init.ones_(conv7.get_parameter("bias"))
        pool: nn.Module = nn.MaxPool2d(2, 1, ceil_mode=True)
        if not port:
            # timm's maps are already 32 times smaller than the image, as the paper's are by now.
            shrink = [nn.MaxPool2d(3, 2, ceil_mode=True)] if backbone in backbones.IMAGENET else []
            pool = nn.Sequential(*shrink, nn.ZeroPad2d((2, 3, 2, 3)))
        conv6 = nn.Conv2d(channels, 64, 6, padding=3 if port else 0)
        self.final_convs = nn.Sequential(pool, conv6, nn.ReLU(), nn.Dropout(0.5), conv7)
        if pooling == "fc":
            if not (isinstance(size, int) and self.smallest_input <= size <= 1024):
                raise ValueError(f"'fc' pooling needs a size from {self.smallest_input} to 1024")
            with torch.no_grad():
                regions = self.eval()._regions(torch.ones(1, 3, size, size))[0]
            self.merge = nn.Linear(regions.numel(), 3)
            nn.init.ones_(self.merge.bias)
            self.train()

    def _regions(self, image: Tensor) -> tuple[Tensor, Tensor]:
        image = unit_peak(image)
        image = (image + 1e-12) ** (1 / 2.2)
        if not self.port:
            mean, std = image.new_tensor([_MEAN, _STD])[..., None, None]
            image = (image - mean) / std
        outputs = self.final_convs(self.backbone(image)).float()
        if outputs.shape[1] == 4:
            outputs = relu(outputs) + 1e-6
            return normalize(outputs[:, :3], dim=1), outputs[:, 3:]
        outputs = relu(outputs) + 1e-6 if self.port else outputs
        return normalize(outputs, dim=1), outputs.norm(dim=1, keepdim=True)

    def forward(self, image: Tensor, is_photo: Tensor | None = None) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images. `is_photo` is not used.

        Each image is scaled to a maximum of 1 and given a gamma of 1/2.2.
        """
        local, weight = self._regions(image)
        if self.pooling == "average":
            weight = torch.ones_like(weight)
        if self.pooling == "fc":
            illuminant = normalize(self.merge((local * weight).flatten(1)).float(), dim=1)
        else:
            illuminant = confidence_weighted_pool(local, weight)
        if not self.training:
            illuminant = normalize(illuminant.clamp_min(1e-6), dim=1)
        return Prediction(illuminant, weight.mean((1, 2, 3)), local, weight)
