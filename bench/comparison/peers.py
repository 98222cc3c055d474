"""How each library runs a workload."""

import io
import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from . import formulas as f
from . import namespaces
from .namespaces import Unsupported
from .workloads import Host, Workload, by_name

THREADS = int(os.environ.get("STITCHJIT_NUM_THREADS") or len(os.sched_getaffinity(0)))


def as_tuple(results: Any) -> tuple[Any, ...]:
    return tuple(results) if isinstance(results, tuple | list) else (results,)


def learning_rate(step: int) -> float:
    return 1e-3 / (1 + step / 1000)


def require_vector_instructions() -> None:
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if not pick_vec_isa():
        raise RuntimeError("Inductor found no vector instructions, and would be unfairly slow")


def lazy_session(model: Any) -> Callable[[], Any]:
    """ONNX Runtime compiles as it makes a session, so making one must count in the first call."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    return cache(lambda: onnxruntime.InferenceSession(model, options))


class Peer:
    """NumPy with OpenCV, and the base of the other peers. Construction is not timed.

    An `idiomatic` peer uses its library's own layers in place of the plain formulas.
    """

    def __init__(
        self, name: str, workload: Workload, inputs: list[Host], idiomatic: bool = False
    ) -> None:
        self.idiomatic = idiomatic
        self.name = name
        self.workload = workload
        self.steps = 0
        self.arguments = [self.resident(x) for x in inputs]
        self.requests = [self.resident(inputs[0][:, :length].copy()) for length in workload.lengths]
        self.split = len(inputs) - workload.weights
        self.function = self.trainer() if workload.group == "train" else self.compiled()

    def resident(self, x: Host) -> Any:
        return x

    def compiled(self) -> Callable[..., Any]:
        return partial(self.workload.formula, namespaces.for_numpy())

    def trainer(self) -> Callable[..., Any]:
        """A function of the arguments that takes one step, and returns the loss before it."""
        raise Unsupported

    def finish(self, results: Sequence[Any]) -> None:
        """Return once all is computed."""

    def call(self) -> tuple[Any, ...]:
        """What is timed."""
        self.steps += 1
        for request in self.requests[:-1]:
            self.finish(as_tuple(self.function(request, *self.arguments[1:])))
        first = self.requests[-1] if self.requests else self.arguments[0]
        results = as_tuple(self.function(first, *self.arguments[1:]))
        self.arguments[: self.workload.state] = results[: self.workload.state]
        self.finish(results)
        return results


class Stitchjit(Peer):
    def resident(self, x: Host) -> Any:
        import stitchjit as sj

        self.sj = sj
        return sj.asarray(x)

    def compiled(self) -> Callable[..., Any]:
        return partial(self.workload.formula, namespaces.for_stitchjit())

    def trainer(self) -> Callable[..., Any]:
        sj, loss_of = self.sj, self.compiled()
        weights = [sj.asarray(x, requires_grad=True) for x in self.arguments[self.split :]]
        self.arguments[self.split :] = weights
        optimizer = sj.optim.AdamW(weights, lambda _: learning_rate(self.steps))

        def step(*arguments: Any) -> Any:
            loss = loss_of(*arguments)
            optimizer.step(sj.grad(loss, weights))
            sj.sync(weights[0])
            return loss

        return step

    def finish(self, results: Sequence[Any]) -> None:
        self.sj.sync(*results)


class Torch(Peer):
    def resident(self, x: Host) -> Any:
        import torch

        torch.set_num_threads(THREADS)
        return torch.from_numpy(x.copy())

    def compiled(self) -> Callable[..., Any]:
        idioms = namespaces.torch_idioms()
        formula = idioms.get(self.name) if self.idiomatic else self.workload.formula
        if formula is None:
            raise Unsupported
        xp = namespaces.for_torch(self.idiomatic)
        # The others' results are dense.
        return lambda *arguments: tuple(x.contiguous() for x in as_tuple(formula(xp, *arguments)))

    def trainer(self) -> Callable[..., Any]:
        import torch

        loss_of = self.compiled()
        weights = [x.requires_grad_() for x in self.arguments[self.split :]]
        optimizer = torch.optim.AdamW(weights, fused=True)

        def step(*arguments: Any) -> Any:
            optimizer.param_groups[0]["lr"] = learning_rate(self.steps)
            optimizer.zero_grad()
            (loss,) = loss_of(*arguments)
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step


class Inductor(Torch):
    def compiled(self) -> Callable[..., Any]:
        import torch

        if self.idiomatic and self.name == "adamw":
            raise Unsupported  # Inductor cannot trace the fused op.
        eager = super().compiled()
        if self.workload.group == "image":
            eager(*self.arguments)  # This raises if it is unsupported, which compiling would hide.
        require_vector_instructions()
        function: Callable[..., Any] = torch.compile(eager)
        return function


class Jax(Peer):
    def resident(self, x: Host) -> Any:
        import jax

        return jax.numpy.array(x).block_until_ready()

    def compiled(self) -> Callable[..., Any]:
        import jax

        formula = partial(self.workload.formula, namespaces.for_jax())
        function: Callable[..., Any] = jax.jit(formula, donate_argnums=range(self.workload.state))
        return function

    def trainer(self) -> Callable[..., Any]:
        import jax

        xp = namespaces.for_jax()
        self.state = [(w, w * 0, w * 0) for w in self.arguments[self.split :]]
        del self.arguments[self.split :]
        differentiate = jax.value_and_grad(lambda w, data: self.workload.formula(xp, *data, *w))

        def update(state: Any, data: Any, rate: Any, count: Any) -> Any:
            loss, grads = differentiate([s[0] for s in state], data)
            pairs = zip(state, grads, strict=True)
            return loss, [f.adamw(xp, w, m, v, g, rate, count) for (w, m, v), g in pairs]

        jitted = jax.jit(update, donate_argnums=0)

        def step(*data: Any) -> Any:
            loss, self.state = jitted(self.state, data, learning_rate(self.steps), self.steps)
            self.state[0][0].block_until_ready()
            return loss

        return step

    def finish(self, results: Sequence[Any]) -> None:
        for x in results:
            x.block_until_ready()


class JaxPadded(Jax):
    """Pads each request to a multiple of 64, so that a stream has few shapes to compile."""

    def compiled(self) -> Callable[..., Any]:
        import jax

        if not self.requests:
            raise Unsupported
        xp = namespaces.for_jax()
        jitted = jax.jit(
            lambda x, bias, *weights: f.block(xp, x, list(weights), f.ENCODER_HEADS, bias)
        )

        def padded(x: Any, *weights: Any) -> Any:
            length = x.shape[1]
            spare = -length % 64
            bias = np.pad(np.zeros(length, np.float32), (0, spare), constant_values=-1e9)
            longer = np.pad(x, ((0, 0), (0, spare), (0, 0)))
            return np.asarray(jitted(longer, bias, *weights))[:, :length]

        return padded

    def trainer(self) -> Callable[..., Any]:
        raise Unsupported

    def finish(self, results: Sequence[Any]) -> None:
        pass


class OnnxRuntime(Peer):
    """Runs PyTorch's export of the formula, with the weights as constants."""

    def compiled(self) -> Callable[..., Any]:
        import torch

        lacks_op = self.name in ("adamw", "norm_backward", "standardise", "gated_rms_norm")
        if self.idiomatic and lacks_op:
            raise Unsupported
        traced = Torch(self.name, self.workload, self.arguments, self.idiomatic)

        class Model(torch.nn.Module):  # type: ignore[misc]
            def forward(_, *data: Any) -> Any:
                return traced.function(*data, *traced.arguments[self.split :])

        names = list(by_name(self.arguments[: self.split]))
        file = io.BytesIO()
        torch.onnx.export(
            Model().eval(),
            tuple(traced.arguments[: self.split]),
            file,
            input_names=names,
            dynamic_axes={"x0": {1: "length"}} if self.requests else None,
            opset_version=20,
            dynamo=False,
        )
        session = lazy_session(file.getvalue())
        return lambda *arguments: session().run(None, dict(zip(names, arguments, strict=False)))


OURS = "stitchjit"
UNTUNED, UNSPECIALISED, EXPORTED = f"{OURS} untuned", f"{OURS} unspecialised", f"{OURS} exported"
HOT_KERNELS = {UNTUNED: "specialise", UNSPECIALISED: "off"}  # Their STITCHJIT_HOT_KERNELS.
PEERS: dict[str, Callable[[str, Workload, list[Host]], Peer]] = {
    OURS: Stitchjit,
    UNTUNED: Stitchjit,
    UNSPECIALISED: Stitchjit,
    "numpy, opencv": Peer,
    "torch": Torch,
    "torch idiom": partial(Torch, idiomatic=True),
    "inductor": Inductor,
    "inductor idiom": partial(Inductor, idiomatic=True),
    "jax": Jax,
    "jax padded": JaxPadded,
    "ort": OnnxRuntime,
    "ort idiom": partial(OnnxRuntime, idiomatic=True),
}
