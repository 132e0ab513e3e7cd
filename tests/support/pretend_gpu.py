"""A second device without a GPU. As with CUDA, its tensors mix with no others, and not with numpy.

They claim to be on torch's `meta` device, and keep real numbers on the CPU.
"""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = "meta"
_CROSSING = (torch.ops.aten.copy_.default, torch.ops.aten._to_copy.default)


class Held(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, real):
        with torch.inference_mode(real.is_inference()):
            held = torch.Tensor._make_wrapper_subclass(
                cls,
                real.shape,
                real.stride(),
                real.storage_offset(),
                dtype=real.dtype,
                device=DEVICE,
            )
        held.real_tensor = real
        return held

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})


class PretendGpu(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.uploads = 0
        self.on_device, self.on_host = Counter(), Counter()  # operations by name

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = _run(operation, args, kwargs or {})
        if isinstance(result, Held):
            self.on_device[operation.overloadpacket.__name__] += 1
        elif torch.is_tensor(result) and result.dtype == torch.float32:
            self.on_host[operation.overloadpacket.__name__] += 1
        if operation in _CROSSING and isinstance(result, Held):
            self.uploads += not all(isinstance(a, Held) for a in args if torch.is_tensor(a))
        return result


def _run(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
    held = any(isinstance(tensor, Held) for tensor in tensors)
    # As with CUDA, a tensor on the device may be indexed by ones on the CPU.
    indexed = operation is torch.ops.aten.index.Tensor and isinstance(args[0], Held)
    if held and operation not in _CROSSING and not indexed:
        strays = [tensor for tensor in tensors if not isinstance(tensor, Held) and tensor.dim()]
        assert not strays, f"{operation} got tensors on two devices"
    if kwargs.get("device") is not None:
        held, kwargs = kwargs["device"].type == DEVICE, kwargs | {"device": torch.device("cpu")}
    real_args, real_kwargs = tree_map_only(Held, lambda one: one.real_tensor, (args, kwargs))
    result = operation(*real_args, **real_kwargs)
    if operation._schema.is_mutable and torch.is_tensor(result):
        return args[0]
    return tree_map_only(torch.Tensor, Held, result) if held else result
