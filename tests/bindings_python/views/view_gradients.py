"""Seeded random programs of views and writes, whose gradients must be PyTorch's.

PyTorch has no reversed views, and refuses writes that overlap their source. So NumPy says which
elements of which base each view shows, and PyTorch reads and writes those.
"""

import sys

import numpy
import torch
from view_programs import Writer, reported

import stitchjit


class Reference:
    """An array as positions in a base, which is a vector in a cell that all its views share."""

    def __init__(self, value, layout=None):
        layout = numpy.empty(value.shape) if layout is None else layout
        self.positions = numpy.zeros_like(layout, numpy.int64)
        self.positions.ravel("K")[:] = numpy.arange(layout.size)
        self.cell = [torch.zeros(layout.size, dtype=torch.float64)]
        self.write(..., value)

    def value(self, key=...):
        return self.cell[0][torch.tensor(numpy.array(self.positions[key]))]

    def write(self, key, value):
        positions = torch.tensor(numpy.array(self.positions[key]))
        flat = torch.as_tensor(value, dtype=torch.float64).broadcast_to(positions.shape).flatten()
        self.cell[0] = self.cell[0].index_put((positions.flatten(),), flat)

    def view(self, positions):
        if positions.size and not numpy.may_share_memory(positions, self.positions):
            return Reference(self.cell[0][torch.tensor(positions)])
        view = object.__new__(Reference)
        view.positions, view.cell = positions, self.cell
        return view


class Player:
    def __init__(self, seed, lines):
        self.writer, self.lines = Writer(seed, ["float64"]), lines
        self.random = self.writer.random
        self.ours, self.theirs = {}, {}

    def run(self, line):
        self.lines.append(line)
        exec(line, {"np": stitchjit}, self.ours)

    def reference(self, expression):
        """A number, or a view of one array."""
        positions = {name: x.positions for name, x in self.theirs.items()}
        found = eval(expression, {"np": numpy}, positions)
        names = [name for name in compile(expression, "", "eval").co_names if name in positions]
        return self.theirs[names[0]].view(found) if names else found

    def value(self, expression):
        found = self.reference(expression)
        return found.value() if isinstance(found, Reference) else torch.tensor(found)

    def define(self, name, expression, reference):
        self.run(f"{name} = {expression}")
        self.theirs[name] = reference
        self.writer.arrays[name] = numpy.zeros(reference.positions.shape)
        self.writer.arrays[name].flags.writeable = reference.positions.flags.writeable

    def view(self):
        expression = self.writer.view_of(self.writer.pick())
        self.define(self.writer.fresh(), expression, self.reference(expression))

    def compute(self):
        name = self.writer.pick()
        reference = Reference(torch.sin(self.theirs[name].value()))
        if reference.positions.ndim:
            self.define(self.writer.fresh(), f"np.sin({name}).copy()", reference)

    def write(self):
        if (name := self.writer.pick(writable=True)) is None:
            return
        shape = self.theirs[name].positions.shape
        key = self.writer.key(shape)
        if shape and shape[0] and self.random.random() < 0.2:
            key = str(self.writer.indices(shape[0], unique=True))
        place = eval(f"numpy.s_[{key}]")
        old = self.theirs[name].value(place)
        a, b = (self.writer.operand(tuple(old.shape), name) for _ in range(2))
        x, y = self.value(a), self.value(b)
        line, value = self.random.choice(
            [(f"= {a}", x), (f"= {a} * {b}", x * y), (f"+= {a}", old + x), (f"*= {a}", old * x)]
        )
        self.run(f"{name}[{key}] {line}")
        self.theirs[name].write(place, value)

    def read(self):
        self.run(f"np.sync({self.writer.pick()})")


@reported
def play_gradients(seed, lines):
    player, noise = Player(seed, lines), numpy.random.default_rng(seed)
    values = [noise.uniform(-1, 1, player.writer.shape()) for _ in range(2)]
    ours = [stitchjit.asarray(x, requires_grad=True) for x in values]
    theirs = [torch.tensor(x, requires_grad=True) for x in values]
    for i, leaf in enumerate(theirs):
        player.ours[f"w{i}"] = ours[i]
        player.define(player.writer.fresh(), f"w{i} * 1", Reference(leaf))
    steps = [player.view] * 3 + [player.write] * 4 + [player.compute, player.read]
    for step in player.random.choices(steps, k=player.random.randint(3, 12)):
        step()
    loss, expected = sum(x.sum() for x in ours), sum(x.sum() for x in theirs)
    for name in player.random.sample(list(player.theirs), 2):
        weights = noise.uniform(-1, 1, player.theirs[name].positions.shape)
        loss = loss + (player.ours[name] * weights).sum()
        expected = expected + (player.theirs[name].value() * torch.tensor(weights)).sum()
    numpy.testing.assert_allclose(float(loss), expected.item(), 1e-9, 1e-9)
    for found, wanted in zip(
        stitchjit.grad(loss, ours), torch.autograd.grad(expected, theirs), strict=True
    ):
        numpy.testing.assert_allclose(found.numpy(), wanted.numpy(), 1e-9, 1e-9)


if __name__ == "__main__":
    start, count = map(int, sys.argv[1:3])
    for number in range(start, start + count):
        play_gradients(number)
    print(f"{count} programs have PyTorch's gradients")
