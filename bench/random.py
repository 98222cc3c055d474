"""Times random draws beside NumPy's. A ratio is NumPy's time over ours."""

import argparse
import sys

import numpy as np

import stitchjit as sj

from .calls.__main__ import SIZES, compare
from .calls.cases import Call, Result
from .ratios import SUMMARY_HEADING, summary

# The calls of a generator, with a place for the size.
DRAWS = {
    "random": "random({})",
    "standard_normal": "standard_normal({})",
    "uniform": "uniform(-1, 1, {})",
    "normal": "normal(1, 2, {})",
    "lognormal": "lognormal(0, 0.2, {})",
    "exponential": "exponential(2, {})",
    "gumbel": "gumbel(0, 1, {})",
    "gamma": "gamma(2.5, 1, {})",
    "beta": "beta(2, 3, {})",
    "standard_t": "standard_t(9, {})",
    "integers": "integers(0, 10, {})",
    "poisson": "poisson(3, {})",
    "poisson_large": "poisson(50, {})",
    "binomial": "binomial(10, 0.3, {})",
    "binomial_large": "binomial(1000, 0.3, {})",
    "geometric": "geometric(0.3, {})",
    "choice": "choice([2, 3, 5, 7], {})",
}
LEGACY = "rand()", "randn()", "normal()", "uniform(0, 2)", "randint(10)", "choice([2, 3, 5])"

SINGLE = [Call(f"legacy_{x.split('(')[0]}", f"np.random.{x}", Result.ONE_DRAW) for x in LEGACY]
SINGLE += [Call(name, f"rng.{x.format(None)}", Result.ONE_DRAW) for name, x in DRAWS.items()]
ARRAYS = [Call(name, f"rng.{x.format('n')}", Result.DRAW) for name, x in DRAWS.items()]
ARRAYS.append(Call("permutation", "rng.permutation(n)", Result.DRAW))


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench random", description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each call and library")
    seconds = parser.parse_args(arguments).seconds
    np.random.seed(0)
    sj.random.seed(0)
    groups = {"single draws": (SINGLE, SIZES[0])} | {f"{n:,} elements": (ARRAYS, n) for n in SIZES}
    results = {title: compare(*group, seconds, title) for title, group in groups.items()}
    print(SUMMARY_HEADING)
    for title, ratios in results.items():
        print(summary(f"random, {title}", ratios))
    return any(len(results[title]) < len(calls) for title, (calls, _) in groups.items())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
