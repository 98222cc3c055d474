"""Each library under the array API's names, and the idioms that beat plain formulas in it."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import formulas as f

_STANDARD = """astype exp flip log matrix_transpose max mean permute_dims reshape sqrt sum
    take_along_axis tanh where""".split()


class Unsupported(Exception):
    """The peer has no such form of the workload."""


def _whole_factors(x: Any, size: tuple[int, int]) -> tuple[int, int]:
    if x.shape[0] % size[0] or x.shape[1] % size[1]:
        raise Unsupported  # Only OpenCV weighs parts of pixels.
    return x.shape[0] // size[0], x.shape[1] // size[1]


def _standard(module: Any, **more: Any) -> Any:
    return SimpleNamespace(**{name: getattr(module, name) for name in _STANDARD}, **more)


def for_numpy() -> Any:
    import cv2
    import numpy as np
    import scipy.special

    def resize(x: Any, size: tuple[int, int], method: str) -> Any:
        rule = cv2.INTER_LINEAR if method == "bilinear" else cv2.INTER_AREA
        return cv2.resize(x, size[::-1], interpolation=rule)

    return _standard(np, erf=scipy.special.erf, relu=lambda x: np.maximum(x, 0), resize=resize)


def for_stitchjit() -> Any:
    import stitchjit as sj

    return _standard(sj, erf=sj.erf, relu=lambda x: sj.where(x > 0, x, 0), resize=sj.image.resize)


def for_jax() -> Any:
    import jax

    def resize(x: Any, size: tuple[int, int], method: str) -> Any:
        wide = x.astype("float32")
        if method == "bilinear":
            result = jax.image.resize(wide, (*size, 3), "linear", antialias=False)
        else:
            down, across = _whole_factors(x, size)
            result = wide.reshape(size[0], down, size[1], across, 3).mean((1, 3))
        return result.round().astype(x.dtype)

    return _standard(jax.numpy, erf=jax.scipy.special.erf, relu=jax.nn.relu, resize=resize)


def for_torch(idiomatic: bool) -> Any:
    import torch
    import torch.nn.functional as F

    def resize(x: Any, size: tuple[int, int], method: str) -> Any:
        planar = x.permute(2, 0, 1)[None]
        if method == "bilinear":
            return F.interpolate(planar, size, mode="bilinear")[0].permute(1, 2, 0)
        means = F.avg_pool2d(planar.float(), _whole_factors(x, size))
        return means[0].permute(1, 2, 0).round().to(x.dtype)

    alike = "erf exp log mean relu reshape sqrt sum tanh where".split()
    xp = SimpleNamespace(
        **{name: getattr(torch, name) for name in alike},
        astype=lambda x, dtype: x.to(dtype),
        flip=lambda x, axis: x.flip(axis),
        matrix_transpose=lambda x: x.transpose(-1, -2),
        max=lambda x, axis, keepdims: x.amax(axis, keepdims),
        permute_dims=torch.permute,
        resize=resize,
        take_along_axis=lambda x, indices, axis: x.gather(axis, indices),
    )
    if idiomatic:
        xp.layers = (
            lambda xp, x: F.layer_norm(x, [int(x.shape[-1])]),
            lambda xp, q, k, v, bias: F.scaled_dot_product_attention(
                q, k, v, is_causal=bias is not None
            ),
            lambda xp, x: F.gelu(x),
        )
        xp.cross_entropy = lambda logits, labels: F.cross_entropy(
            logits.flatten(0, -2), labels.flatten()
        )
    return xp


def torch_idioms() -> dict[str, Callable[..., Any]]:
    """By workload. Those that are models take their idioms from the namespace."""
    import torch
    import torch.nn.functional as F

    def norm_backward(xp: Any, dy: Any, x: Any, mean: Any, rstd: Any, gamma: Any) -> Any:
        return torch.ops.aten.native_layer_norm_backward(
            dy, x, gamma.shape, mean, rstd, gamma, gamma, [True] * 3
        )

    def adamw(xp: Any, p: Any, m: Any, v: Any, g: Any) -> Any:
        torch._fused_adamw_(
            [p], [g], [m], [v], [], [torch.ones(())], lr=1e-3, beta1=f.BETA1, beta2=f.BETA2,
            weight_decay=f.WEIGHT_DECAY, eps=f.EPSILON, amsgrad=False, maximize=False,
        )  # fmt: skip
        return p, m, v

    def attention(xp: Any, *heads: Any) -> Any:
        return F.scaled_dot_product_attention(*(x[None] for x in heads))[0]

    return {
        "bias_gelu": lambda xp, x, b: F.gelu(x + b),
        "residual_norm": lambda xp, x, r, b, gamma, beta: F.layer_norm(
            x + r + b, b.shape, gamma, beta
        ),
        "masked_softmax": lambda xp, x, mask: torch.where(mask, x * 0.125, -1e9).softmax(-1),
        "gated_rms_norm": lambda xp, x, gate, w: F.rms_norm(x, w.shape, w, 1e-6) * F.silu(gate),
        "label_log_softmax": lambda xp, x, labels: -F.cross_entropy(x, labels, reduction="none"),
        "norm_backward": norm_backward,
        "adamw": adamw,
        "standardise": lambda xp, x: F.batch_norm(x, None, None, training=True),
        "linear_gelu": lambda xp, x, w, b: F.gelu(torch.addmm(b, x, w)),
        "attention": attention,
        "encoder_stream": f.encoder,
        "train_mlp": f.mlp_loss,
        "train_transformer": f.transformer_loss,
    }
