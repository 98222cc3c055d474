"""Views.

These rearrange elements, and copy nothing.
"""

from ..kinds import Axes, Axis, Integer, Integers, Shape, Tensor
from ..model import Family, Layout

family = Family(__name__)


@family.op(layout=Layout.VIEW, by_hand="python")
def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    """Repeats the elements to fill a shape."""


@family.op(layout=Layout.VIEW, python="x, /, shape, order, *, copy", slow_path="reshape")
def reshape(x: Tensor, shape: Shape) -> Tensor:
    """The same elements in another shape. One size may be -1, and is then inferred.

    The result is a view, unless the shape merges unevenly spaced axes.
    """


@family.op(layout=Layout.PERMUTED_VIEW, definition="Permute", python="x, /, axes")
def permute_dims(x: Tensor, axes: Integers) -> Tensor:
    """Puts the axes in another order: axis i of the result is axis `axes[i]` of `x`."""


@family.op(
    layout=Layout.PERMUTED_VIEW,
    equal_lengths=True,
    definition="MoveAxes",
    python="x as a, source, destination",
)
def moveaxis(x: Tensor, source: Integers, destination: Integers) -> Tensor:
    """Moves each axis of `source` to its place in `destination`. The others keep their order."""


@family.op(layout=Layout.PERMUTED_VIEW, python="x, /")
def matrix_transpose(x: Tensor) -> Tensor:
    """Swaps the last two axes."""


@family.op(layout=Layout.VIEW, by_hand="python")
def expand_dims(x: Tensor, axis: Axis) -> Tensor:
    """Inserts an axis of size 1."""


@family.op(layout=Layout.VIEW, by_hand="python")
def squeeze(x: Tensor, axes: Axes) -> Tensor:
    """Removes some axes, each of which has size 1."""


@family.op(layout=Layout.VIEW, python="x as m, axes as axis")
def flip(x: Tensor, axes: Axes | None = None) -> Tensor:
    """Reverses the elements along some axes, or along all."""


@family.op(layout=Layout.PERMUTED_VIEW, python_name="sliding_window_view")
def sliding_windows(x: Tensor, size: Integer, axis: Axis = -1) -> Tensor:
    """Each run of `size` neighbours along an axis, on a new last axis. The view is read-only."""
