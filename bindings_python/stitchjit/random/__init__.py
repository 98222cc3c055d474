"""Random numbers, with NumPy's names and distributions but not its streams.

A draw depends only on its generator's seed and counter, which advances when the draw is recorded.
It is the same however it is fused, and on any number of threads. The functions here, dropout and
the initial weights of layers all draw from ``default_generator``.
"""

from typing import Any as _Any

import numpy as _np

from .._base.publishing import publish as _publish
from .._ops.generated.random import *
from ._generators import Generator as Generator
from ._generators import RandomState as RandomState
from ._generators import default_generator as default_generator
from ._generators import default_rng as default_rng

bernoulli = default_generator.bernoulli
beta = default_generator.beta
binomial = default_generator.binomial
bytes = default_generator.bytes
categorical = default_generator.categorical
chisquare = default_generator.chisquare
choice = default_generator.choice
dirichlet = default_generator.dirichlet
exponential = default_generator.exponential
f = default_generator.f
gamma = default_generator.gamma
geometric = default_generator.geometric
get_state = default_generator.get_state
gumbel = default_generator.gumbel
hypergeometric = default_generator.hypergeometric
integers = default_generator.integers
laplace = default_generator.laplace
logistic = default_generator.logistic
lognormal = default_generator.lognormal
logseries = default_generator.logseries
multinomial = default_generator.multinomial
multivariate_normal = default_generator.multivariate_normal
negative_binomial = default_generator.negative_binomial
noncentral_chisquare = default_generator.noncentral_chisquare
noncentral_f = default_generator.noncentral_f
normal = default_generator.normal
pareto = default_generator.pareto
permutation = default_generator.permutation
poisson = default_generator.poisson
power = default_generator.power
rand = default_generator.rand
randint = default_generator.randint
randn = default_generator.randn
random = default_generator.random
random_integers = default_generator.random_integers
ranf = sample = random_sample = default_generator.random_sample
rayleigh = default_generator.rayleigh
seed = default_generator.seed
set_state = default_generator.set_state
shuffle = default_generator.shuffle
standard_cauchy = default_generator.standard_cauchy
standard_exponential = default_generator.standard_exponential
standard_gamma = default_generator.standard_gamma
standard_normal = default_generator.standard_normal
standard_t = default_generator.standard_t
triangular = default_generator.triangular
uniform = default_generator.uniform
vonmises = default_generator.vonmises
wald = default_generator.wald
weibull = default_generator.weibull
zipf = default_generator.zipf

_publish(globals())

# These serve as seeds. They are NumPy's own, and are imported on first use.
_SEEDS = "BitGenerator MT19937 PCG64 PCG64DXSM Philox SFC64 SeedSequence".split()

__all__ = sorted([*(name for name in globals() if name[0] != "_"), *_SEEDS])


def __dir__() -> list[str]:
    return [*globals(), *_SEEDS]


def __getattr__(name: str) -> _Any:
    if name in _SEEDS:
        return getattr(_np.random, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
