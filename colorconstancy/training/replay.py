"""Replay a function's CUDA kernels as one graph. Launching them costs more than running them."""

from collections.abc import Callable

import torch
from torch import Tensor


class Replayed:
    """A function of CUDA tensors with fixed shapes, which neither reads nor sends host values.

    Each result overwrites the last, as do the gradients that the function leaves.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self.function, self.stream = function, torch.cuda.Stream(device)
        self.inputs: list[Tensor] = []
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, *inputs: Tensor) -> Tensor:
        """Call the function. The first call is a plain one, in which libraries set up."""
        if not self.inputs:
            self.inputs = [tensor.clone() for tensor in inputs]
            torch.cuda.synchronize(self.stream.device)
            with torch.cuda.stream(self.stream):
                result = self.function(*inputs)
            self.stream.synchronize()
            return result
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="relaxed"):
                self.result = self.function(*self.inputs)
        for fixed, tensor in zip(self.inputs, inputs, strict=True):
            fixed.copy_(tensor)
        self.graph.replay()
        return self.result
