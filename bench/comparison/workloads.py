"""The workloads: their inputs, their formulas, and the least work that each needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from . import formulas as f

Host = npt.NDArray[Any]


@dataclass
class Workload:
    group: str
    formula: Callable[..., Any]
    # Each argument, or its shape for random floats. They are made only in the process that runs it.
    arguments: list[Any]
    flops: float = 0
    # How many leading arguments the results replace, from one call to the next.
    state: int = 0
    # How many trailing arguments are weights. A peer may treat them as constants, or train them.
    weights: int = 0
    # For a stream of requests: the length of each, on axis 1 of the first argument.
    lengths: list[int] = field(default_factory=list)
    # In place of a formula: a name in networks.py.
    network: str = ""

    @property
    def trains(self) -> bool:
        return self.group in ("train", "torch step", "torch dropout")

    def inputs(self, seed: int) -> list[Host]:
        rng = np.random.default_rng(seed)
        return [
            x(rng) if callable(x) else rng.standard_normal(x, np.float32) for x in self.arguments
        ]


def by_name(inputs: list[Host]) -> dict[str, Host]:
    """Under the names that they have in an ONNX file."""
    return {f"x{i}": x for i, x in enumerate(inputs)}


def _integers(shape: tuple[int, ...], bound: int, dtype: Any = np.int64) -> Any:
    return lambda rng: rng.integers(bound, size=shape, dtype=dtype)


def _uniform(*shape: int) -> Any:
    return lambda rng: rng.random(shape, np.float32) + 0.5


def _zeros(*shape: int) -> Any:
    return lambda rng: np.zeros(shape, np.float32)


def _network(name: str, *arguments: Any, group: str = "models") -> Workload:
    return Workload(group, NotImplemented, list(arguments), network=name)


def _tokens(*shape: int) -> list[Any]:
    """With a mask."""
    return [_integers(shape, 30_000), lambda _: np.ones(shape, np.int64)]


def _weight(rows: int, columns: int) -> Any:
    return lambda rng: rng.standard_normal((rows, columns), np.float32) / math.sqrt(rows)


def _layer(hidden: int) -> list[Any]:
    mlp = [_weight(hidden, 4 * hidden), (4 * hidden,), _weight(4 * hidden, hidden), (hidden,)]
    return [*[_weight(hidden, hidden)] * 4, *mlp, _uniform(hidden), (hidden,)]


def workloads(seed: int) -> dict[str, Workload]:
    """Any seed but 0 moves each size by up to 4%."""
    rng = np.random.default_rng(seed)
    moved: dict[int, int] = {}

    def n(size: int, multiple: int = 1) -> int:
        if size not in moved:
            moved[size] = round(size * (rng.uniform(0.96, 1.04) if seed else 1))
        return round(moved[size] / multiple) * multiple

    tokens, hidden = (n(8192), n(768)), (n(768),)
    parameters = (n(8 << 20),)
    head = (12, n(512), n(64))
    width = n(384, f.ENCODER_HEADS)
    lengths = [int(length) for length in rng.integers(8, 257, 200)]
    text, small = (16, n(64)), n(128, f.HEADS)
    mlp = [
        x
        for a, b in ((n(784), n(256)), (n(256), n(256)), (n(256), 10))
        for x in (_weight(a, b), (b,))
    ]
    transformer = [(96, small), (n(64), small), _weight(small, 96), *_layer(small), *_layer(small)]

    photo = _integers((n(2160), n(3840), 3), 256, np.uint8)
    resizes = {
        f"{method}_{height}": Workload(
            "image", lambda xp, x, m=method, size=size: xp.resize(x, size, m), [photo]
        )
        for method in ("bilinear", "area")
        for height, size in ((540, (n(540), n(960))), (768, (n(768), n(1366))))
    }

    def causal(rng: Any) -> Host:
        return np.triu(np.full((n(64), n(64)), -1e9, np.float32), 1)

    fused, matmul = partial(Workload, "fused"), partial(Workload, "matmul")
    own = {
        "tanh": fused(lambda xp, x: xp.tanh(5 * x), [(n(16 << 20),)]),
        "bias_gelu": fused(lambda xp, x, b: f.gelu(xp, x + b), [(n(4096), n(3072)), (n(3072),)]),
        "residual_norm": fused(
            lambda xp, x, r, b, gamma, beta: f.normalise(xp, x + r + b) * gamma + beta,
            [tokens, tokens, hidden, hidden, hidden],
        ),
        "masked_softmax": fused(
            lambda xp, x, mask: f.softmax(xp, xp.where(mask, x * 0.125, -1e9)),
            [(n(96), n(256), n(256)), lambda rng: np.tri(n(256), dtype=bool)],
        ),
        "gated_rms_norm": fused(f.gated_rms_norm, [(n(4096), n(2048))] * 2 + [(n(2048),)]),
        "label_log_softmax": fused(
            f.label_log_probability, [(n(1024), n(32000)), _integers((n(1024),), n(32000))]
        ),
        "norm_backward": fused(
            f.layer_norm_backward, [tokens, tokens, (n(8192), 1), _uniform(n(8192), 1), hidden]
        ),
        "adamw": fused(
            f.adamw, [parameters, _zeros(*parameters), _zeros(*parameters), parameters], state=3
        ),
        "standardise": fused(lambda xp, x: f.normalise(xp, x, 0), [(n(200_000), n(64))]),
        "to_planar": fused(
            f.to_planar, [_integers((n(1080), n(1920), 3), 256, np.uint8), (3,), (3,)]
        ),
        "twenty_ops": Workload(
            "small", f.twenty_ops, [lambda rng: rng.random(n(256), np.float32), (n(256),)]
        ),
        "square_matmul": matmul(lambda xp, a, b: a @ b, [(n(1024), n(1024))] * 2, 2 * n(1024) ** 3),
        "linear_gelu": matmul(
            lambda xp, x, w, b: f.gelu(xp, x @ w + b),
            [(n(128), n(768)), _weight(n(768), n(3072)), (n(3072),)],
            2 * n(128) * n(768) * n(3072),
            weights=2,
        ),
        "one_row": matmul(
            lambda xp, x, w: x @ w, [(1, n(768)), _weight(n(768), n(3072))], weights=1
        ),
        "attention": matmul(f.attention, [head] * 3, 4 * math.prod(head) * n(512)),
        **resizes,
        "encoder_stream": Workload(
            "stream",
            f.encoder,
            [(1, 256, width), *_layer(width)],
            sum(24 * t * width**2 + 4 * t * t * width for t in lengths),
            weights=10,
            lengths=lengths,
        ),
        "train_mlp": Workload(
            "train", f.mlp_loss, [(n(64), n(784)), _integers((n(64),), 10), *mlp], weights=len(mlp)
        ),
        "train_transformer": Workload(
            "train",
            f.transformer_loss,
            [_integers(text, 96), _integers(text, 96), causal, *transformer],
            weights=len(transformer),
        ),
        "bert": _network("bert", *_tokens(1, n(128))),
        "gpt2": _network("gpt2", _integers((1, n(64)), 50_000)),
        "resnet": _network("resnet", (1, 3, n(224), n(224))),
    }
    stream, batch = own["encoder_stream"], [*_tokens(8, n(128)), (8, n(128), 384)]
    served = {**{name: x for name, x in own.items() if x.network}, "encoder": stream}
    return {
        **own,
        **{f"torch_{name}": replace(x, group="torch") for name, x in served.items()},
        **{f"frozen_{name}": replace(x, group="torch frozen") for name, x in served.items()},
        "torch_bert_step": _network("bert", *batch, group="torch step"),
        "torch_bert_dropout": _network("bert", *batch, group="torch dropout"),
        "tf_encoder": replace(stream, group="tf shapes"),
        "tf_block": Workload("tf", f.encoder, [(8, n(128), width), *_layer(width)], weights=10),
    }
