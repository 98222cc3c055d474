"""Programs whose results must have the same bits in every tier. Prints a digest of each result.

STITCHJIT_TIERS=fused ./dev python tests/bindings_python/tier_programs.py
"""

import hashlib
import itertools
import json
import random

import numpy

import stitchjit as np

LAYOUTS = ["{}", "{}[::-1]", "{}[1:, ::2]", "{}.T", "{}[2]", "{}[:, 1]", "{}[:1, :1]", "{}[3, 2]"]
CALLS = """
a + b; a * 2.5; 3 - a; a / b; a < b; a >= 1; -a; abs(a); a ** 2; a ** 3; abs(a) ** 1.5; a // b
np.sqrt(abs(a)); np.exp(a); np.maximum(a, b); a * s; a * n; a.sum(); a.max(); np.min(a); a.prod()
a.mean(); a.copy(); a.astype(int); np.zeros_like(a); a.ravel(); np.array(a.tolist())
""".replace("\n", ";")
PRODUCTS = """
m @ m.T; m.T @ m; m @ v; v @ m.T; m[0] @ m[1]; m[:, 0] @ m; m[:, 0] @ m[:, ::-1]; np.dot(v, v)
m[:1] @ m.T; v @ m.T.copy(); v @ m.T[:]; m[:, :1] @ m[:1]; m[:1] @ v[:, None]; m[:1, :1] @ m[:1]
-0.0 * m[0, :1] @ m[0, :1]; m[:, :1] @ v[:1]; m[k]; v[k]; v[::-1][k[::2]]; m.T[k]; v[[0, -1]]
m.sum(); m[1:, 2:].max(); m.mean(0); m[:, 1:] @ v[1:]; m[:, 0] @ m[:, 2:]; m[::-2, 1:].sum(1)
m[::2, 3:].max(0); (m * m[:, :1]).sum(0); (m * m[:, :1]).sum(1); (m[None] * v).sum(2)
""".replace("\n", ";")
WRITES = """
m += 1; m[1:] -= m[:-1]; m[::-1] *= m; m[:, 2] /= m[0, 0]; m[0] = m[1, ::-1]; m[:] = m[::-1]
v[k] = m[0, :4]; v[k] = 2; v[k] = v[:4]; m[1][k] = 0.5; m.T[1:3] += 0.5; v **= 2; m[2][3] += m[0][0]
""".replace("\n", ";")
MASKED = """
m[m > 0]; v[v < 9]; v[v > 9]; m[1:3][m[:2] > 0]; m.T[m.T > 0]; m[:, 1][m[:, 0] > 0]
""".replace("\n", ";")
MASKED_WRITES = """
m[m > 1] = 1; v[v > 9] = 0; v[v < 0] = -v[v < 0]; m[2][v > 0.5] = v[v > 0.5]; m.T[m.T < -1] = v[0]
m[m < 0] = v[:1]; v[v > -9] = v[::-1]
""".replace("\n", ";")
COMPLEX = """
z + w; z - w[0]; z * w; z[1:, ::2] * w[:-1, ::2]; z * 2; 3 - z; z * r; r[:, :1] + z[0]; r - z[0, 0]
z * w[1, 1]; z[0, 0] * w[1, 1]; z @ w.T; z.T @ w; z @ w[0]; z[:, 0] @ w; z[0] @ w[1]; z[0] @ w.T
z[:, :1] @ w[:1]; z @ r.T; z * r.astype(int); z + np.arange(7, dtype="float32"); z * r[0, 0]; z / w
z[1, 2] ** 2; z**2; z ** (2 + 0j)
z[0, -1] ** 3; abs(z[2, 2]); abs(z); -z[1, 1]; -z; 1j * r; r + 1j
z.T[3, 1].real; z[::-1][0, 1].imag; r[0, 0] + 2j * r[0, 1]; 1j - z[0, 0]; z * 2j; z[0, 0] / w[0, 1]
np.array([z[0, 0], 1]); z[0, 0].conj(); np.multiply(2, 1j); np.int32(2) * 1j; z[0, 0] * r[0]
""".replace("\n", ";")
COMPLEX_WRITES = """
z += w; z[1:] -= z[:-1]; z[:, 2] *= w[:, 0]; z *= 0.5; z[0] = w[1, ::-1]; z[1] = z[2]; z[2, :3] = 1
z[3] = r[0]; z[1, 1] = w[0, 0]; z[4] += z.real[0]; z.imag[0] = 2; z[0] = z.imag[1]; z[::-1] *= z
z[0, 1] = 2j; z[0, 2] = r[0, 0]; z[0, 3] = 7; z.T[4, 0] += z[1, 1] * 1j; z *= 1j
z[0, 5] = np.int32(3)
""".replace("\n", ";")


def statements(text):
    return [line.strip() for line in text.split(";") if line.strip()]


def single_calls():
    rng = numpy.random.default_rng(0)
    for dtype in ("float64", "float32", "int64", "uint8"):
        x, y = (np.asarray((rng.normal(size=(5, 7)) * 3 + 20).astype(dtype)) for _ in "xy")
        for layout in LAYOUTS if dtype == "float64" else LAYOUTS[:3]:
            names = {"np": np, "x": x, "y": y, "s": y[0, 0], "n": numpy.float64(0.1)}
            names |= {"a": eval(layout.format("x"), names), "b": eval(layout.format("y"), names)}
            for call in statements(CALLS):
                yield f"{call} on {dtype} {layout}", eval(call, names)
    for dtype, rows, columns in [("float64", 37, 41), ("float32", 37, 41), ("float32", 250, 161)]:
        m = np.asarray(rng.normal(size=(rows, columns)).astype(dtype))
        v = np.asarray(rng.normal(size=columns).astype(dtype))
        names = {"np": np, "m": m, "v": v, "k": np.asarray([3, -1, 0, 3])}
        for call in statements(PRODUCTS + MASKED):
            yield f"{call} on {dtype} {rows}", eval(call, names)
        for write in statements(MASKED_WRITES + WRITES):
            exec(write, names)
            yield f"{write} on {dtype} {rows}", np.concatenate([names["m"].ravel(), names["v"]])


def sums_of_products():
    """Each way to broadcast a factor, with each run of axes to sum."""
    rng = numpy.random.default_rng(0)
    for shape in [(3, 70, 161), (1, 130, 261), (261, 130, 1)]:
        terms = np.asarray(rng.normal(size=shape))
        for sizes in itertools.product(*({1, n} for n in shape)):
            factor = np.asarray(rng.normal(size=sizes))
            for axes in [0, 1, 2, (0, 1), (1, 2), None]:
                yield f"{shape} times {sizes}, over {axes}", (terms * factor).sum(axes)


def complex_calls(xp):
    rng = numpy.random.default_rng(0)
    for dtype in ("complex128", "complex64"):
        z, w = (rng.normal(size=(5, 14)).view(complex).astype(dtype) for _ in "zw")
        names = {"np": xp, "z": xp.array(z), "w": xp.array(w), "r": xp.array(z.real * w.imag)}
        for call in statements(COMPLEX):
            yield f"{call} on {dtype}", eval(call, names)
        for write in statements(COMPLEX_WRITES):
            earlier = names["z"].copy(), names["z"].conj()
            exec(write, names)
            yield f"{write} on {dtype}", xp.stack([names["z"], *earlier])
            del earlier
            exec(write, names)
            yield f"{write} again on {dtype}", names["z"] + 0


STEPS = [
    "x[1:-1] = 0.5 * x[1:-1] + 0.25 * (x[2:] + x[:-2])",
    "x[0] = x[-1] * 0.5",
    "y = np.tanh(y + x)",
    "y[: i + 2] -= 0.125 * x[: i + 2][::-1]",
    "y[i:] *= 0.75",
    "total = total + np.dot(x[: i + 2], y[: i + 2]) / 64",
    "A[i] = A[i - 1] * 0.5 + x",
    "A[:, i] += y[: len(A)]",
    "rows.append(A[i].sum())",
    "x, y = y, x",
    "old = x.copy(); x += 1; x = (x - old) * y",
    "x = x / (1 + abs(x).max())",
]


def random_loop(seed):
    """A loop of a few random steps, on arrays that are small or just large enough to record."""
    choose, rng = random.Random(seed), numpy.random.default_rng(seed)
    size, turns = choose.choice([70, 4200, 9001]), choose.randrange(30, 60)
    body = "; ".join(choose.sample(STEPS, choose.randrange(2, 6)))
    x, y, A = (np.asarray(rng.normal(size=shape)) for shape in (size, size, (64, size)))
    names = {"np": np, "x": x, "y": y, "A": A, "total": x[0], "rows": [x[1]]}
    exec(f"for i in range({turns}): {body}", names)
    results = [names[name].ravel() for name in ("x", "y", "A", "total")]
    return f"{body} on {size}", np.concatenate([*results, np.stack(names["rows"])])


def digest(x):
    host = numpy.asarray(x)
    return f"{host.dtype} {host.shape} {hashlib.sha1(host.tobytes()).hexdigest()}"


if __name__ == "__main__":
    digests = {name: digest(x) for name, x in single_calls()}
    digests |= {name: digest(x) for name, x in sums_of_products()}
    digests |= {name: digest(x) for name, x in complex_calls(np)}
    digests |= {name: digest(x) for name, x in map(random_loop, range(12))}
    print(json.dumps({"digests": digests, "stats": np.stats()}))
