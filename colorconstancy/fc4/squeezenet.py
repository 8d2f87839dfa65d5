"""SqueezeNet-FC4, as in Figure 2 of the paper."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu

from .pooling import Prediction, confidence_weighted_pool


class Fire(nn.Module):
    """SqueezeNet's module: squeeze the channels, then expand them at two kernel sizes."""

    def __init__(self, inputs: int, squeezed: int, expanded: int) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(inputs, squeezed, 1)
        self.expand1x1 = nn.Conv2d(squeezed, expanded, 1)
        self.expand3x3 = nn.Conv2d(squeezed, expanded, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        """Return twice `expanded` channels."""
        features = relu(self.squeeze(features))
        return relu(torch.cat([self.expand1x1(features), self.expand3x3(features)], 1))


class SqueezeNetFC4(nn.Module):
    """The paper's network: SqueezeNet 1.1 from conv1 to fire8, a pool, conv6 and conv7.

    Layers are numbered as in torchvision's ``squeezenet1_1().features`` and
    matteo-rizzo/fc4-pytorch, whose 2x2 pool and padding of conv6 this follows.
    """

    smallest_input = 32

    def __init__(self) -> None:
        super().__init__()
        self.settings: dict[str, object] = {}
        self.backbone = nn.Sequential(
            nn.Conv2d(3, 64, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Fire(64, 16, 64),
            Fire(128, 16, 64),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Fire(128, 32, 128),
            Fire(256, 32, 128),
            nn.MaxPool2d(3, 2, ceil_mode=True),
            Fire(256, 48, 192),
            Fire(384, 48, 192),
            Fire(384, 64, 256),
        )
        conv7 = nn.Conv2d(64, 4, 1)
        # An output that starts below zero would stay dead behind its ReLU.
        nn.init.ones_(conv7.get_parameter("bias"))
        self.final_convs = nn.Sequential(
            nn.MaxPool2d(2, 1, ceil_mode=True),
            nn.Conv2d(512, 64, 6, padding=3),
            nn.ReLU(inplace=True),
            nn.Dropout(0.5),
            conv7,
            nn.ReLU(inplace=True),
        )
        for layer in self.backbone.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_uniform_(layer.weight)

    def forward(self, image: Tensor, is_photo: Tensor | None = None) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images, at least 32 pixels a side.

        Each is scaled to a maximum of 1 and given a gamma of 1/2.2. `is_photo` is not used.
        """
        image = image / image.amax((1, 2, 3), keepdim=True).clamp_min(1e-37)
        outputs = self.final_convs(self.backbone((image + 1e-12) ** (1 / 2.2))).float()
        local, confidence_map = normalize(outputs[:, :3] + 1e-6, dim=1), outputs[:, 3:] + 1e-6
        illuminant = confidence_weighted_pool(local, confidence_map)
        return Prediction(illuminant, confidence_map.mean((1, 2, 3)), local, confidence_map)
