"""Segments and bins.

Segment `i` of an axis has the elements from `offsets[i]` up to `offsets[i + 1]`. The offsets must
start at 0, never decrease, and end at the size of the axis. Otherwise the result fails when it is
computed.
"""

from typing import Annotated

from ..kinds import Axis, Integer, Tensor, enumeration
from ..model import Family

family = Family(__name__)

SegmentOp = Annotated[
    str,
    enumeration(
        "SegmentOp",
        "op",
        "SJ_SEGMENT_",
        "How the elements of a segment are combined, and what an empty segment gives.",
        sum="0.",
        prod="1.",
        max="The least value of the dtype.",
        min="The greatest value of the dtype.",
        mean="NaN.",
    ),
]


@family.op(python="asarray(values), asarray(offsets), /, op, axis")
def segment_reduce(
    values: Tensor, offsets: Tensor, *, op: SegmentOp = "sum", axis: Axis = 0
) -> Tensor:
    """Reduces each segment of an axis to one element.

    The dtype is the one that the same reduction of a whole axis would have.
    """


@family.op(python_name="nn.embedding_bag")
def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    weights: Tensor | None = None,
    *,
    op: SegmentOp = "sum",
) -> Tensor:
    """For each segment of a vector of indices, reduces the rows of `table` that they name.

    Each row is first multiplied by the weight of its index, so a sum is the product of a sparse
    matrix in CSR form and the table. An empty segment gives 0, unless `op` is a product. A negative
    index makes the result fail.
    """


@family.op(python_name="bincount")
def sum_bins(bins: Tensor, length: Integer, weights: Tensor | None = None) -> Tensor:
    """As `bincount`, but the result has a given length, so it does not wait for `bins`.

    The sums have the dtype of the weights. A bin outside the result makes the result fail.
    """
