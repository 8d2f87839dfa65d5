"""A torch device that computes on the CPU but keeps a GPU's rules, for machines without one.

Its tensors do not mix with the host's, and NumPy cannot read them. It says nothing of a GPU's
arithmetic or speed.
"""

from functools import partial

import torch
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "mock"
aten = torch.ops.aten
INDEXING = aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_
_setup_privateuseone_for_python_backend(NAME)
torch.mock.get_amp_supported_dtype = lambda: [torch.bfloat16]


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = values.shape, values.stride(), values.storage_offset()
        with torch.inference_mode(values.is_inference()):
            tensor = cls._make_wrapper_subclass(
                cls, *layout, dtype=values.dtype, device=f"{NAME}:0"
            )
        tensor.held = values
        return tensor

    def numpy(self, *, force=False):
        if not force:
            raise TypeError(f"can't convert a {NAME} tensor to numpy")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), keywords=None):
        return _run(operation, *arguments, **keywords or {})


def _run(operation, *arguments, **keywords):
    operands = tree_leaves((arguments, keywords))
    if operation.overloadpacket in INDEXING:
        mixes = not isinstance(arguments[0], Remote)  # Indices may come from the host.
    else:
        mixes = any(type(x) is not Remote and torch.is_tensor(x) and x.ndim for x in operands)
    if mixes and operation is not aten.copy_.default:
        raise RuntimeError(f"{operation} got tensors on both {NAME} and cpu")
    held, options = tree_map_only(Remote, lambda x: x.held, (arguments, keywords))
    held, options = tree_map_only(torch.device, lambda _: torch.device("cpu"), (held, options))
    result = operation(*held, **options)
    if all(x.type == NAME for x in operands if isinstance(x, torch.device)):
        result = tree_map_only(torch.Tensor, Remote, result)
    if not operation._schema.is_mutable:
        return result
    return None if result is None else keywords.get("out", arguments[0])


def _copy(source, target, non_blocking=False):
    getattr(target, "held", target).copy_(getattr(source, "held", source))
    return target


# These are reached before there is a `Remote` to dispatch on, or with that turned off.
_library = torch.library.Library("aten", "IMPL", "PrivateUse1")
_library.impl("_copy_from", _copy)
for _factory in (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.arange.default,
    aten.eye.default,
    aten.linspace.default,
):
    _library.impl(_factory, partial(_run, _factory))
