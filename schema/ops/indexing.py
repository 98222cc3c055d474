"""Picking and replacing.

An op that replaces elements returns a new tensor: to change `x`, assign the result to it. The new
values broadcast, and are cast to the dtype of `x`. A negative index counts from the end. An index
that is out of range makes the result fail when it is computed.
"""

from ..kinds import Axis, Integers, Operand, Subscripts, Tensor
from ..model import Family, Layout

family = Family(__name__)


@family.op(
    c_order="x axes starts stops steps",
    equal_lengths=True,
    layout=Layout.VIEW,
    python_name="Array.__getitem__",
)
def slice(
    x: Tensor,
    starts: Integers,
    stops: Integers,
    *,
    steps: Integers | None = None,
    axes: Integers | None = None,
) -> Tensor:
    """A view of start:stop:step, as in Python, on each of some axes.

    Bounds are clamped, so the greatest and least integers stand for the two ends. By default the
    axes are the first ones, and the steps are 1.
    """


@family.op(
    c_order="x axes starts stops steps values", equal_lengths=True, python_name="Array.__setitem__"
)
def slice_update(
    x: Tensor,
    starts: Integers,
    stops: Integers,
    values: Operand,
    *,
    steps: Integers | None = None,
    axes: Integers | None = None,
) -> Tensor:
    """Replaces the part that `slice` would take."""


@family.op(python="x as a, as_indices(indices), axis | None=None, out, mode", slow_path="take")
def take(x: Tensor, indices: Tensor, axis: Axis) -> Tensor:
    """Picks along an axis. The indices may have any shape, which takes the place of that axis."""


@family.op(python="x as arr, indices, axis | None")
def take_along_axis(x: Tensor, indices: Tensor, axis: Axis = -1) -> Tensor:
    """Picks along an axis. The indices have the rank of `x`, and broadcast on its other axes."""


@family.op(python_name="Array.__setitem__")
def put(x: Tensor, indices: Tensor, values: Operand, axis: Axis) -> Tensor:
    """Replaces the elements that `take` would pick. The last of equal indices wins."""


@family.op(by_hand="python")
def put_along_axis(x: Tensor, indices: Tensor, values: Operand, axis: Axis = -1) -> Tensor:
    """Replaces the elements that `take_along_axis` would pick. The last of equal indices wins."""


@family.op(python_name="add.at")
def add_at(x: Tensor, indices: Tensor, values: Operand, axis: Axis) -> Tensor:
    """Adds the values, in order, to the elements that `take` would pick."""


@family.op(python_name="add.at")
def add_along_axis(x: Tensor, indices: Tensor, values: Operand, axis: Axis = -1) -> Tensor:
    """Adds the values, in order, to the elements that `take_along_axis` would pick."""


@family.op(
    sized_by_data=True, by_hand="definition shim native hosts", python_name="Array.__getitem__"
)
def index(x: Tensor, subscripts: Subscripts) -> Tensor:
    """NumPy's `x[a, b, ...]`. It waits for any tensor of bools among the subscripts."""


@family.op(by_hand="native hosts", python_name="Array.__setitem__")
def index_update(x: Tensor, subscripts: Subscripts, values: Operand) -> Tensor:
    """Replaces the elements that `index` would pick.

    It waits for all tensors among the subscripts, so that a bad index is refused at once, unless
    one value is assigned through one mask.
    """
