"""Follows traced sizes through torch, so that each axis of a tensor on the meta device has its expression."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .symbolic import Traced, expression_of, journal, plain

SIZED = {"empty", "zeros", "ones", "randn", "rand", "full"}
RESHAPING = {"view", "reshape", "expand"}
MANY_PIECES = 8


@dataclass(frozen=True)
class Origin:
    axes: tuple[Any, ...]  # traced or plain numbers
    name: str = ""  # in the model's state dict, before any conversion
    pieces: Any = None  # the count, if it is one slice of a stack of experts


def origin_of(tensor: Any) -> Origin:
    origin: Origin | None = getattr(tensor, "origin", None)
    shape = tuple(tensor.shape)
    if origin is None:
        return Origin(shape)
    return origin if tuple(map(plain, origin.axes)) == shape else replace(origin, axes=shape)


def sizes_in(arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, ...]:
    first = options.get("size", arguments[0] if arguments else ())
    return tuple(first) if isinstance(first, (tuple, list)) else arguments


def axes_after(name: str, source: Origin, result: Any, arguments: tuple[Any, ...],
               options: dict[str, Any]) -> list[Any]:
    """The axes of what a function made of a tensor. A wrong guess is found out when other sizes are tried."""
    axes = list(source.axes)
    if name in RESHAPING:
        axes = list(sizes_in(arguments[1:], options))
    elif name == "permute":
        axes = [axes[index] for index in sizes_in(arguments[1:], options)]
    elif name == "transpose":
        first, second = (*arguments[1:], *options.values())
        axes[first], axes[second] = axes[second], axes[first]
    elif name == "chunk":
        pieces, axis = (*arguments[1:], *options.values(), 0)[:2]
        size = expression_of(axes[axis])
        is_multiple = isinstance(size, tuple) and size[0] == "*" and pieces in size[1:]
        axes[axis] = axes[axis] // pieces
        if is_multiple:
            axes[axis].expression = size[2] if size[1] == pieces else size[1]
    elif name == "cat":
        axis = (*arguments[1:], *options.values(), 0)[0]
        for other in arguments[0][1:]:
            axes[axis] = axes[axis] + origin_of(other).axes[axis]
    axes = ([1] * result.dim() + axes)[len(axes):]
    return [axis if plain(axis) == size else size for axis, size in zip(axes, result.shape)]


class ShapeTracing(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        name = function.__name__
        if name.endswith("_") and not name.endswith("__") and name != "requires_grad_":
            return arguments[0] if arguments else options["tensor"]  # values do not matter
        result = function(*arguments, **options)
        if name in SIZED:
            result.origin = Origin(sizes_in(arguments, options))
            return result
        first = arguments[0] if arguments else None
        source = first[0] if name in ("cat", "stack") and first else first
        if not hasattr(source, "origin") or result is source:
            return result
        origin = origin_of(source)
        is_split = name in ("chunk", "unbind", "split")
        if is_split and len(result) == source.shape[0] and isinstance(origin.axes[0], Traced):
            origin = replace(origin, pieces=origin.axes[0])
            result = result[:2] if len(result) > MANY_PIECES else result
        for tensor in result if is_split else [result]:
            if isinstance(tensor, torch.Tensor):
                tensor.origin = replace(origin, axes=tuple(axes_after(name, origin, tensor, arguments, options)))
        return result


def patch_torch() -> None:
    """Parameters keep their origin, modules note the loops that made them, and nothing is initialised."""
    new_parameter, new_module = torch.nn.Parameter.__new__, torch.nn.Module.__init__

    def parameter(kind: Any, data: Any = None, requires_grad: bool = True) -> Any:
        result = new_parameter(kind, data, requires_grad)
        if hasattr(data, "origin"):
            result.origin = data.origin
        return result

    def module(self: Any, *arguments: Any, **options: Any) -> None:
        new_module(self, *arguments, **options)
        vars(self)["made_in"] = tuple(journal.loops)

    torch.nn.Parameter.__new__ = parameter
    torch.nn.Module.__init__ = module
    for kind in (torch.nn.Linear, torch.nn.Embedding, torch.nn.LayerNorm, torch.nn.modules.conv._ConvNd):
        kind.reset_parameters = lambda self: None
