"""Sorting, searching and sets.

Sorts are stable. NaN is the greatest value, the two zeros are equal, and complex numbers are
ordered by their real parts first.
"""

from typing import Annotated, NamedTuple

from ..kinds import Axis, Flag, Integer, Operand, Tensor, Tensors
from ..model import Family, Layout, OnePer

family = Family(__name__)


_SORT = {
    "python": "x as a, axis | None, kind, fields as order, *, descending, stable",
    "slow_path": "by_fields",
}


class TopElements(NamedTuple):
    """Some elements of an axis, and their positions on that axis."""

    values: Tensor
    indices: Tensor


class Positions(NamedTuple):
    positions: Annotated[Tensors, OnePer("axis", "x")]


class UniqueElements(NamedTuple):
    """The distinct values of a tensor, and where they occur."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


@family.op(layout=Layout.LIKE_OPERANDS, **_SORT)
def sort(x: Tensor, axis: Axis = -1, *, descending: Flag = False) -> Tensor:
    """Sorts along an axis. The sort is stable, and NaN counts as the greatest value."""


@family.op(definition="ArgSort", **_SORT)
def argsort(x: Tensor, axis: Axis = -1, *, descending: Flag = False) -> Tensor:
    """The positions that would sort an axis."""


@family.op(layout=Layout.LIKE_OPERANDS, by_hand="python")
def partition(x: Tensor, kth: Integer, axis: Axis = -1) -> Tensor:
    """Puts the element that sorts to position `kth` there, with none greater before it.

    None after it is less. The real numbers that are less keep their order, as do the greater.
    """


@family.op(definition="ArgPartition", by_hand="python")
def argpartition(x: Tensor, kth: Integer, axis: Axis = -1) -> Tensor:
    """The positions that would `partition` an axis."""


@family.op(definition="TopK", by_hand="java", python="x, /, k, axis, *, largest")
def topk(x: Tensor, k: Integer, *, axis: Axis = -1, largest: Flag = True) -> TopElements:
    """The `k` largest or smallest elements along an axis, in order."""


@family.op(python="x, /, ranks, axis")
def order_statistics(x: Tensor, ranks: Tensor, *, axis: Axis = -1) -> Tensor:
    """As `take` of the sorted axis at `ranks`, but quicker than a full sort."""


@family.op(definition="SearchSorted", by_hand="python")
def searchsorted(sorted: Tensor, values: Operand, *, right: Flag = False) -> Tensor:
    """Where each value would go in a sorted vector: before its equals, or after them if `right`."""


@family.op(definition="IsIn", by_hand="python")
def isin(x: Tensor, candidates: Tensor) -> Tensor:
    """Whether each element is among the candidates."""


@family.op(sized_by_data=True, by_hand="java", python="x as a")
def nonzero(x: Tensor) -> Positions:
    """For each axis, the positions of the elements that are not zero. It waits for `x`."""


@family.op(sized_by_data=True, python="x, /")
def unique_values(x: Tensor) -> Tensor:
    """The distinct values in order, where no NaN equals another. It waits for `x`."""


@family.op(sized_by_data=True, by_hand="java", python_name="unique_all", python="x, /")
def unique(x: Tensor) -> UniqueElements:
    """The distinct values in order, where no NaN equals another. It waits for `x`.

    `indices` has the first position of each value in the flattened tensor, `inverse_indices` says
    which value each element is, and `counts` says how often each value occurs.
    """


@family.op(sized_by_data=True, by_hand="python")
def bincount(x: Tensor, weights: Tensor | None = None, *, min_length: Integer = 0) -> Tensor:
    """How often each integer from 0 occurs in a vector, or the sum of its weights, in float64.

    It waits for `x`.
    """
