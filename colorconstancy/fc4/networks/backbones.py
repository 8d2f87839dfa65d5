"""Feature extractors for the paper's network, numbered as in torchvision so its weights load."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from ..._extras import require
from ..registry import locate

IMAGENET = {
    "squeezenet": "https://download.pytorch.org/models/squeezenet1_1-b8a52dc0.pth"
    "#sha256=b8a52dc049b60e4b6ab68ad0df457362afab8b6304b2febdc1650a5dab4d7e7b",
    "alexnet": "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"
    "#sha256=7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
}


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


def _squeezenet() -> nn.Sequential:
    """Return SqueezeNet 1.1 from conv1 to fire8."""
    return nn.Sequential(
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


def _alexnet() -> nn.Sequential:
    """Return AlexNet from conv1 to conv5."""
    return nn.Sequential(
        nn.Conv2d(3, 64, 11, stride=4, padding=2),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(3, 2),
        nn.Conv2d(64, 192, 5, padding=2),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(3, 2),
        nn.Conv2d(192, 384, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(384, 256, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(256, 256, 3, padding=1),
        nn.ReLU(inplace=True),
    )


class _Timm(nn.Module):
    """A timm model's last feature map."""

    def __init__(self, name: str, pretrained: bool = False) -> None:
        super().__init__()
        timm = require("timm", "A timm backbone")
        # A name with a source prefix would let a weights file trigger a download.
        if ":" in name or not timm.is_model(name):
            raise ValueError(f"timm has no model {name!r}")
        self.model = timm.create_model(name, pretrained, features_only=True, out_indices=(-1,))

    def forward(self, image: Tensor) -> Tensor:
        return torch.as_tensor(self.model(image)[0])


def create(name: str) -> tuple[nn.Module, int]:
    """Return an untrained backbone and its number of channels."""
    if name.startswith("timm/"):
        wrapper = _Timm(name.removeprefix("timm/"))
        return wrapper, wrapper.model.feature_info.channels()[-1]
    if name not in IMAGENET:
        raise ValueError(f"the backbone {name!r} is none of squeezenet, alexnet and timm/NAME")
    layers, channels = (_squeezenet(), 512) if name == "squeezenet" else (_alexnet(), 256)
    for layer in layers.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_uniform_(layer.weight)
    return layers, channels


def load_imagenet(backbone: nn.Module, name: str) -> None:
    """Give a backbone its ImageNet weights, downloading them once."""
    if name.startswith("timm/"):
        backbone.load_state_dict(_Timm(name.removeprefix("timm/"), pretrained=True).state_dict())
    else:
        state = torch.load(locate(IMAGENET[name]), "cpu", weights_only=True)
        backbone.load_state_dict({key: state[f"features.{key}"] for key in backbone.state_dict()})
