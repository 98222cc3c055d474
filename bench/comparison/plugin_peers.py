"""The plug-ins, each beside what its framework offers in that place."""

from collections.abc import Callable
from functools import partial
from typing import Any

from . import formulas as f
from . import namespaces, networks
from .peers import OURS, THREADS, require_vector_instructions
from .workloads import Host, Workload


def _requests(workload: Workload, inputs: list[Host]) -> list[list[Host]]:
    data = inputs[: len(inputs) - workload.weights]
    return [[data[0][:, :length].copy()] for length in workload.lengths] or [data]


class Torch:
    """Runs or trains a module under torch.compile, or eagerly if `backend` is None."""

    def __init__(
        self, backend: str | None, workload: Workload, inputs: list[Host], freezes: bool = False
    ) -> None:
        import torch

        torch.set_num_threads(THREADS)
        torch.set_grad_enabled(workload.trains)
        self.requests = [list(map(torch.from_numpy, x)) for x in _requests(workload, inputs)]
        self.function = networks.build(workload.network) if workload.network else _encoder(inputs)
        # Dropout starts after the two steps whose losses are checked.
        self.steps, self.drops = 0, workload.group == "torch dropout"
        if inputs[-1].dtype == "float64":
            self.function.double()
        self.optimizer = workload.trains and torch.optim.AdamW(
            self.function.requires_grad_().parameters(), 1e-4, fused=True
        )
        if backend:
            from torch._inductor import config  # Here, so that eager runs do not pay its memory.

            if backend == "inductor":
                require_vector_instructions()
                config.freezing = freezes
            options = {"freeze": freezes} if backend == OURS else None
            self.function = torch.compile(self.function, backend=backend, options=options)

    def call(self) -> tuple[Any, ...]:
        if not self.optimizer:
            for request in self.requests:
                result = self.function(*request)
            return (result,)
        self.steps += 1
        if self.drops and self.steps == 3:
            self.function.train()
        *data, target = self.requests[0]
        self.optimizer.zero_grad()
        loss = (self.function(*data) - target).square().mean()
        loss.backward()
        self.optimizer.step()
        return (loss.detach(),)


def _encoder(inputs: list[Host]) -> Any:
    import torch

    xp = namespaces.for_torch(idiomatic=True)

    class Encoder(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.weights = torch.nn.ParameterList(map(torch.from_numpy, inputs[1:]))

        def forward(self, x: Any) -> Any:
            return f.encoder(xp, x, *self.weights)

    return Encoder().requires_grad_(False)


class TensorFlow:
    """The encoder layer, as Keras layers."""

    def __init__(self, peer: str, workload: Workload, inputs: list[Host]) -> None:
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(THREADS)
        self.requests = [tf.constant(x) for (x,) in _requests(workload, inputs)]
        model = _keras_encoder(inputs[1:])
        if peer == OURS:
            import stitchjit.tensorflow

            self.function: Callable[..., Any] = stitchjit.tensorflow.function(model)
        else:
            self.function = tf.function(model, reduce_retracing=True, jit_compile=peer == "xla")

    def call(self) -> tuple[Any, ...]:
        for request in self.requests:
            result = self.function(request)
        return (result,)


def _keras_encoder(weights: list[Host]) -> Any:
    import keras

    layers, hidden = keras.layers, len(weights[-1])
    x = given = keras.Input([None, hidden])
    normal = layers.LayerNormalization(epsilon=1e-5)(x)
    attention = layers.MultiHeadAttention(
        f.ENCODER_HEADS, hidden // f.ENCODER_HEADS, use_bias=False
    )
    x = x + attention(normal, normal)
    normal = layers.LayerNormalization(epsilon=1e-5, center=False, scale=False)(x)
    model = keras.Model(given, x + layers.Dense(hidden)(layers.Dense(4 * hidden, "gelu")(normal)))
    for variable, values in zip(model.weights, weights[-2:] + weights[:-2], strict=True):
        variable.assign(values.reshape(variable.shape))
    return model


Factory = Callable[[Workload, list[Host]], Torch | TensorFlow]

_BESIDE_EAGER: dict[str, Factory] = {OURS: partial(Torch, OURS), "torch": partial(Torch, None)}

# By group.
PLUGIN_PEERS: dict[str, dict[str, Factory]] = {
    "torch": {peer: partial(Torch, peer) for peer in (OURS, "inductor")},
    "torch frozen": {peer: partial(Torch, peer, freezes=True) for peer in (OURS, "inductor")},
    "torch step": _BESIDE_EAGER,
    "torch dropout": _BESIDE_EAGER,
    "tf shapes": {peer: partial(TensorFlow, peer) for peer in (OURS, "xla")},
    "tf": {peer: partial(TensorFlow, peer) for peer in (OURS, "tf.function")},
}
