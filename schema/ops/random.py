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
