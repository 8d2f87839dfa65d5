"""White balance as a layer of a PyTorch model."""

from typing import Any

from torch import Tensor, nn

from . import transforms

__all__ = ["WhiteBalance"]


class WhiteBalance(nn.Module):
    """Balance (N, 3, H, W) batches on their own device, with gradients for the images.

    Gradients also flow through the estimate, for FC4 and the Gray-World family. The layer has no
    parameters: FC4's weights stay as they are. Arguments are as for
    `colorconstancy.transforms.WhiteBalance`.

    Examples
    --------
    >>> import torch
    >>> batch = torch.rand(2, 3, 32, 32, requires_grad=True)
    >>> cc.nn.WhiteBalance(encoding="srgb")(batch).mean().backward()
    >>> batch.grad.shape
    torch.Size([2, 3, 32, 32])
    """

    def __init__(self, method: str = "fc4", **options: Any) -> None:
        super().__init__()
        self.balance = transforms.WhiteBalance(method, **options)

    def forward(self, images: Tensor) -> Tensor:
        """Return the balanced images."""
        balanced: Tensor = self.balance(images)
        return balanced

    def extra_repr(self) -> str:
        """Name the method."""
        return repr(self.balance.method)
