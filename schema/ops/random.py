"""Random numbers.

A draw depends only on the seed and the counter of its generator. Recording the draw advances the
counter.
"""

from ..kinds import Device, DType, Generator, Integer, Shape, Tensor
from ..model import Family

family = Family(__name__, header="nn.h", python="random")


@family.op(c_order="device dtype shape generator", python_name="random.Generator.random")
def random_uniform(
    generator: Generator, shape: Shape, *, dtype: DType = "float32", device: Device | None = None
) -> Tensor:
    """Uniform random numbers from 0 up to, but without, 1."""


@family.op(c_order="device dtype shape generator", python_name="random.Generator.standard_normal")
def random_normal(
    generator: Generator, shape: Shape, *, dtype: DType = "float32", device: Device | None = None
) -> Tensor:
    """Normal random numbers, with mean 0 and variance 1."""


@family.op(
    c_order="device dtype shape generator", python_name="random.Generator.standard_exponential"
)
def random_exponential(
    generator: Generator, shape: Shape, *, dtype: DType = "float32", device: Device | None = None
) -> Tensor:
    """Exponential random numbers, with mean 1."""


@family.op(c_order="device dtype shape generator low high", python_name="random.Generator.integers")
def random_integers(
    generator: Generator,
    low: Integer,
    high: Integer,
    shape: Shape,
    *,
    dtype: DType = "int64",
    device: Device | None = None,
) -> Tensor:
    """Uniform random integers from `low` up to, but without, `high`."""


@family.op(python_name="random.Generator.standard_gamma")
def random_gamma(generator: Generator, alpha: Tensor, shape: Shape) -> Tensor:
    """Random numbers of the gamma distribution with scale 1, and with a gradient by `alpha`.

    `alpha` is at least 0, and broadcasts to `shape`.
    """


@family.op(python_name="random.Generator.poisson")
def random_poisson(generator: Generator, rate: Tensor, shape: Shape) -> Tensor:
    """Random int64 counts of the Poisson distribution. `rate` is their mean, and broadcasts to
    `shape`.
    """


@family.op(python_name="random.Generator.binomial")
def random_binomial(
    generator: Generator, trials: Tensor, probability: Tensor, shape: Shape
) -> Tensor:
    """Random int64 counts of successes in independent trials.

    The parameters broadcast to `shape`.
    """


@family.op(python_name="random.Generator.multinomial")
def random_multinomial(
    generator: Generator, trials: Tensor, probabilities: Tensor, shape: Shape
) -> Tensor:
    """Random int64 counts of each outcome of independent trials, along an axis after `shape`.

    The outcomes lie along the last axis of `probabilities`, and the last takes what the others
    leave. The other axes, and `trials`, broadcast to `shape`.
    """


@family.op(c_order="device generator count kept", python_name="random.Generator.permutation")
def random_permutation(
    generator: Generator, count: Integer, kept: Integer, *, device: Device | None = None
) -> Tensor:
    """The first `kept` of the int64 positions below `count`, in a random order."""
