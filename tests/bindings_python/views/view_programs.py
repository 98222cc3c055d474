"""Seeded random programs of views, writes and aliases, played on NumPy and on stitchjit alike.

    ./dev python tests/bindings_python/views/view_programs.py FIRST COUNT

Each step is a line of Python in which `np` is either library, so a failure prints a program that
can be run. Elements are small whole numbers, and so every result is exact.
"""

import math
import random
import sys

import numpy

import stitchjit

DTYPES = ["float64"] * 5 + ["float32", "int64", "int8", "complex128"]
BOUND = 2**20  # On elements, so that sums and small multiples of them are exact too.


class Writer:
    """Writes a program, running each line on NumPy to learn the shapes that the next may use."""

    def __init__(self, seed, dtypes=DTYPES):
        self.random = random.Random(seed)
        self.dtype = self.random.choice(dtypes)
        self.arrays = {}  # Ours and NumPy's by name; those of NumPy begin with n.
        self.made = 0

    def pick(self, prefix="x", writable=False, least=0):
        names = [
            name
            for name, x in self.arrays.items()
            if name[0] == prefix and x.ndim >= least and (x.flags.writeable or not writable)
        ]
        return self.random.choice(names[-5:]) if names else None

    def fresh(self, prefix="x"):
        self.made += 1
        return f"{prefix}{self.made}"

    def shape(self):
        r = self.random
        if r.random() < 0.1:
            return r.choice([(r.randint(20, 70), r.randint(20, 70)), (140, 150), (3, 20, 33)])
        return tuple(r.choice([1, 2, 3, 4, 4, 6, 6]) for _ in range(r.choice([1, 2, 2, 2, 3])))

    def slice(self, size):
        r = self.random
        start, stop = sorted(r.sample(range(size + 1), 2)) if size else (0, 0)
        return r.choice(
            [
                ":",
                "1:-1",
                "1:",
                ":-1",
                f"{start}:{stop}",
                f"{start}:{stop}",
                "::2",
                "::-1",
                "-2::-2",
            ]
        )

    def key(self, shape):
        r = self.random
        items = [
            str(r.randrange(-size, size)) if size and r.random() < 0.3 else self.slice(size)
            for size in shape[: r.randint(1, max(len(shape), 1))]
        ]
        if r.random() < 0.08:
            items.insert(r.randint(0, len(items)), "None")
        return ", ".join([*items, "..."])

    def factors(self, size):
        sizes = []
        for _ in range(self.random.randint(0, 2)):
            sizes.append(self.random.choice([d for d in range(1, 9) if size % d == 0]))
            size //= sizes[-1]
        return (*sizes, size)

    def view_of(self, name):
        r, x = self.random, self.arrays[name]
        axis = r.randrange(max(x.ndim, 1))
        choices = [f"{name}[{self.key(x.shape)}]"] * 5 + [f"{name}.T", f"{name}.ravel()"]
        choices += [f"{name}.reshape({self.factors(x.size)})", f"{name}.squeeze()"]
        if x.ndim:
            choices += [
                f"{name}.transpose({r.sample(range(x.ndim), x.ndim)})",
                f"np.flip({name}, {axis})",
                f"np.array_split({name}, 2, {axis})[{r.randrange(2)}]",
            ]
        if x.dtype.kind == "c":
            choices += [f"{name}.real", f"{name}.imag"] * 2
        if x.ndim > 1 and r.random() < 0.3:
            choices += [f"{name}.diagonal()", f"np.broadcast_to({name}, {(2, *x.shape)})"]
        return r.choice(choices)

    def evaluate(self, expression):
        return eval(expression, {"np": numpy}, self.arrays)

    def operand(self, shape, like):
        """An expression that broadcasts to the shape, often from the array being written."""
        r = self.random
        name = like if r.random() < 0.5 else self.pick()
        x = self.arrays[name]
        if r.random() < 0.15 or not math.prod(shape) or x.dtype != self.arrays[like].dtype:
            return str(r.randint(-3, 3))
        if r.random() < 0.2:
            shape = shape[1:]
        for source, sizes in ((name, x.shape), (f"{name}.T", x.shape[::-1])):
            extra = len(sizes) - len(shape)
            if extra >= 0 and all(sizes) and all(map(int.__ge__, sizes[extra:], shape)):
                items = [str(r.randrange(n)) for n in sizes[:extra]]
                for have, want in zip(sizes[extra:], shape, strict=True):
                    start = r.choice([0, have - want, r.randint(0, have - want)])
                    items.append(f"{start}:{start + want}")
                return f"{source}[{', '.join([*items, '...'])}]"
        return f"np.arange({math.prod(shape)}, dtype='{x.dtype}').reshape({shape})"

    def formula(self, shape, like):
        a, b = self.operand(shape, like), self.operand(shape, like)
        return self.random.choice([a, a, f"{a} * 2", f"{a} + {b}", f"{a} - {b}"])

    def indices(self, size, unique=False):
        count = self.random.randint(1, min(size, 4))
        draw = self.random.sample if unique else self.random.choices
        return draw(range(size), k=count)

    # Each of these gives a line, or None if no array suits it.

    def create(self):
        shape = self.shape()
        counted = f"np.arange({math.prod(shape)}).reshape({shape}) % 23"
        value = self.random.choice(
            [
                f"np.zeros({shape}, '{self.dtype}')",
                f"({counted}).astype('{self.dtype}')",
                f"np.array(numpy.asarray({counted.replace('np.', 'numpy.')}, '{self.dtype}'))",
                f"np.array(numpy.asarray({counted.replace('np.', 'numpy.')}, '{self.dtype}').T)",
            ]
        )
        return f"{self.fresh()} = {value}"

    def view(self):
        return f"{self.fresh()} = {self.view_of(self.pick())}"

    def compute(self):
        if (name := self.pick(least=1)) is None:
            return None
        x = self.arrays[name]
        choices = [
            f"{name}.copy()",
            f"np.array({name})",
            f"{name}.flatten()",
            f"{name}[{self.key(x.shape)}].copy()",
            f"{name} + {self.operand(x.shape, name)}",
            f"np.zeros_like({name})",
        ]
        if x.size:
            choices += [f"{name}[{self.indices(len(x))}].copy()"]
            choices += [f"{name}[{tuple(self.random.randrange(n) for n in x.shape)}]"]
        if x.dtype in ("float64", "int64"):
            choices += [f"{name}.sum({self.random.randrange(x.ndim)}, keepdims=True).copy()"]
        return f"{self.fresh()} = {self.random.choice(choices)}"

    def write(self):
        if (name := self.pick(writable=True)) is None:
            return None
        key = self.key(self.arrays[name].shape)
        target = f"{name}[{key}]"
        shape = self.evaluate(target).shape
        value = self.formula(shape, name)
        return self.random.choice(
            [f"{target} = snapshot({value})"] * 4
            + [f"{target} += {value}", f"{target} -= {value}", f"{target} *= -1"] * 2
            + [
                f"np.add({target}, {value}, out={target})",
                f"np.subtract(0, {target}, out={target}, where={target}.real > 5)",
                f"np.copyto({target}, snapshot({value}))",
                f"{target}.fill(4)",
            ]
        )

    def scatter(self):
        r = self.random
        if (name := self.pick(writable=True, least=1)) is None or not self.arrays[name].size:
            return None
        x = self.arrays[name]
        keys = [str(self.indices(len(x))), f"..., {self.indices(x.shape[-1])}"]
        if x.ndim > 1:
            rows = self.indices(len(x))
            keys.append(f"{rows}, ..., {r.choices(range(x.shape[-1]), k=len(rows))}")
        key = r.choice(keys)
        value = self.operand(self.evaluate(f"{name}[{key}]").shape, name)
        choices = [f"{name}[{key}] = snapshot({value})"] * 3 + [
            f"{name}[{name}.real > {r.randint(0, 9)}] = {r.randint(-3, 3)}",
            f"{name}.flat[{self.slice(x.size)}] = {r.choice(['7', '[1, 2]'])}",
            f"{name}.flat[{r.randrange(x.size)}] = 9",
        ]
        if x.dtype.kind != "c":
            choices.append(f"{name}.sort({r.randrange(x.ndim)})")
        return r.choice(choices)

    def stencil(self):
        r = self.random
        name = self.pick(writable=True, least=2)
        if name is None or min(self.arrays[name].shape[-2:]) < 3:
            return None
        near = r.sample(["2:, 1:-1", ":-2, 1:-1", "1:-1, 2:", "1:-1, :-2"], 2)
        lines = [
            f"{name}[..., 1:-1, 1:-1] {r.choice(['=', '+='])} "
            f"{name}[..., {near[0]}] - {name}[..., {near[1]}]"
        ]
        for edge, inner in r.sample(
            [("0, :", "1, :"), ("-1, :", "-2, :"), (":, 0", ":, 1"), (":, -1", ":, -2")], 2
        ):
            lines.append(f"{name}[..., {edge}] = {r.choice(['1', '2', f'{name}[..., {inner}]'])}")
        return "; ".join(lines)

    def swap(self):
        name = self.pick(writable=True, least=1)
        if name is None or not len(self.arrays[name]):
            return None
        i, j = (self.random.randrange(len(self.arrays[name])) for _ in range(2))
        return f"{name}[{i}], {name}[{j}] = {name}[{j}].copy(), {name}[{i}].copy()"

    def share(self):
        return f"{self.fresh('n')} = numpy.asarray({self.pick()})"

    def write_alias(self):
        if (name := self.pick("n", writable=True)) is None:
            return None
        return f"{name}[{self.key(self.arrays[name].shape)}] += {self.random.randint(1, 3)}"

    def drop(self):
        name = self.random.choice(list(self.arrays))
        is_last = name[0] == "x" and sum(other[0] == "x" for other in self.arrays) == 1
        return None if is_last else f"del {name}"

    def read(self):
        name = self.pick()
        return self.random.choice([f"check({name!r})", f"check({name!r})", f"start({name})"])

    def lines(self, steps):
        """Runs NumPy's side of each line after giving it, so the caller runs ours first."""
        weighted = [step for step, weight in steps.items() for _ in range(weight)]
        names = {"np": numpy, "numpy": numpy, "snapshot": snapshot}
        names |= dict.fromkeys(("check", "start"), lambda _: None)
        for turn in range(self.random.randint(4, 16)):
            line = getattr(self, self.random.choice(weighted) if turn else "create")()
            if line is not None:
                yield line
                exec(line, names, self.arrays)
            if any(numpy.abs(x).max(initial=0) > BOUND for x in self.arrays.values()):
                return


def snapshot(value):
    """NumPy's assignments may read elements that they have just written, unlike its ufuncs."""
    return value.copy() if isinstance(value, numpy.ndarray) else value


PURE_STEPS = dict(create=1, view=7, compute=3, write=7, scatter=2, stencil=2, swap=1, drop=2)
ALL_STEPS = PURE_STEPS | dict(share=2, write_alias=2, read=2)


def require_equal(name, ours, theirs):
    found = ours.numpy() if isinstance(ours, stitchjit.Array) else ours
    assert found.dtype == theirs.dtype and found.shape == theirs.shape, f"{name} is another kind"
    assert numpy.array_equal(found, theirs), f"{name} is\n{found}\nbut should be\n{theirs}"


def reported(play):
    """Adds the program so far to an error."""

    def reporting(seed):
        lines = []
        try:
            play(seed, lines)
        except Exception as error:
            raise AssertionError("\n".join([f"seed {seed}:", *lines, repr(error)])) from error

    return reporting


@reported
def play(seed, lines):
    """Every array that is alive at a read, or at the end, must equal NumPy's."""
    writer, ours = Writer(seed), {}

    def check(name):
        require_equal(name, ours[name], writer.arrays[name])

    names = dict(np=stitchjit, numpy=numpy, snapshot=snapshot, check=check, start=stitchjit.eval)
    for line in writer.lines(ALL_STEPS):
        lines.append(line)
        exec(line, names, ours)
    for name in writer.random.sample(list(ours), len(ours)):
        check(name)


@reported
def play_traced(seed, lines):
    """The same for a program that is traced on other elements than it runs on."""
    writer = Writer(seed)
    lines += writer.lines(PURE_STEPS)
    first, _, value = lines[0].partition(" = ")
    given = eval(value, {"np": numpy, "numpy": numpy})

    def function(x):
        arrays = {first: x.copy() if given.flags.c_contiguous else x.T.copy().T}
        for line in lines[1:]:
            exec(line, dict(np=stitchjit, numpy=numpy, snapshot=snapshot), arrays)
        return arrays

    program = stitchjit.trace_program(function, {"x": numpy.ones_like(given)})
    for name, found in zip(writer.arrays, program.run({"x": given}), strict=True):
        require_equal(name, found, writer.arrays[name])


if __name__ == "__main__":
    start, count = map(int, sys.argv[1:3])
    for number in range(start, start + count):
        play(number)
    print(f"{count} programs match NumPy")
