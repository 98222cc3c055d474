"""Times random draws beside NumPy's. A ratio is NumPy's time over ours."""

import argparse
import sys

import numpy as np

import stitchjit as sj

from ..calls.__main__ import SIZES, compare
from ..calls.cases import Call, Result
from ..ratios import SUMMARY_HEADING, summary

# The calls of a generator, less their last argument, which is the size.
DRAWS = """random( standard_normal( uniform(-1,1, normal(1,2, lognormal(0,0.2, exponential(2,
    gumbel(0,1, gamma(2.5,1, beta(2,3, standard_t(9, integers(0,10, poisson(3, poisson(50,
    binomial(10,0.3, binomial(1000,0.3, geometric(0.3, choice([2,3,5,7],""".split()
OLDER = "rand() randn() normal() uniform(0,2) randint(10) choice([2,3,5,7])".split()


def _calls(statements: list[str], result: Result) -> list[Call]:
    names = (x.removeprefix("rng.").removeprefix("np.random.") for x in statements)
    return [Call(name[:19], x, result) for name, x in zip(names, statements, strict=True)]


SINGLE = _calls([f"np.random.{x}" for x in OLDER], Result.ONE_DRAW)
SINGLE += _calls([f"rng.{x}None)" for x in DRAWS], Result.ONE_DRAW)
ARRAYS = _calls([*(f"rng.{x}n)" for x in DRAWS), "rng.permutation(n)"], Result.DRAW)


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
