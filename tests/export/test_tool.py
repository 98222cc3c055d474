"""The command-line tool, and through it the .npy format."""

import sys

import numpy as np
import onnx
import pytest
from deployment import BUILD, run
from safetensors.numpy import load_file, save_file

TOOL = BUILD / "bin/stitchjit"
X, Y = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([10, 20, 30])


def save_model(path, text):
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 18]>' + text), path)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ports = "(float[n, 3] x, float[3] y) => (float[n, 3] sum, float[n] most)"
    save_model("m.onnx", f"g {ports} {{ sum = Add(x, y) most = MatMul(x, y) }}")
    np.save("x.npy", X)
    np.save("y.npy", Y)
    np.save("records.npy", np.zeros(2, [("shape", "f4", (2,)), ("descr", "i8")]))


def test_run_reads_and_writes_both_formats():
    inputs = ["--input", "x=x.npy", "--input=y=y.npy"]
    text = run(
        TOOL, "run", "m.onnx", *inputs, "--output", "most=o.npy", "--output", "o.safetensors"
    )
    assert text == "sum: f32[2,3] 11 22 33 14 25 36\nmost: f32[2] 140 320\n"
    np.testing.assert_array_equal(np.load("o.npy"), X @ Y, strict=True)
    np.testing.assert_array_equal(load_file("o.safetensors")["sum"], X + Y, strict=True)
    save_file({"x": X, "y": Y}, "all.safetensors")
    assert (
        run(sys.executable, "-m", "stitchjit", "run", "m.onnx", "--input", "all.safetensors")
        == text
    )


def test_export_then_explain_and_bench(monkeypatch):
    assert "size    n from 2 to 9 in steps of 2" in run(
        TOOL, "export", "m.onnx", "m.sjx", "--size", "n=2:9:2", "--target", "host"
    )
    assert "most: f32[2] 140 320" in run(
        TOOL, "run", "m.sjx", "--input", "x=x.npy", "--input", "y=y.npy"
    )
    for model in ("m.onnx", "m.sjx"):
        text = run(TOOL, "explain", model, "--size", "n=4")
        assert "input   x: f32[n,3]" in text and "launch kernel" in text
    monkeypatch.setenv("STITCHJIT_TIERS", "fused")
    for model in ("m.onnx", "m.sjx"):
        rows = run(TOOL, "bench", model, "--input", "x=x.npy", "--seconds", "0").splitlines()
        compiled = int(next(row for row in rows if "kernels compiled" in row).split()[-1])
        assert (compiled == 0) == (model == "m.sjx")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "a command is missing"),
        ("walk", 2, 'no command "walk"'),
        ("run", 2, "MODEL is missing"),
        ("run m.onnx --seconds 1", 2, "no option --seconds"),
        ("run m.onnx --input", 2, "--input needs a value"),
        ("run m.onnx --input x.npy", 2, 'which input that is; the model has "x", "y"'),
        ("run m.onnx --input z=x.npy", 2, 'no input "z"'),
        ("run m.onnx --input x=x.npy --input x=x.npy", 2, "given twice"),
        ("run m.onnx --output o.txt", 2, "must end in .npy or .safetensors"),
        ("run m.onnx --input x=x.npy", 1, '"y", f32[3], is missing'),
        ("run m.onnx --input x=y.npy --input y=y.npy", 1, "wrong rank"),
        ("run m.onnx --input x=m.onnx", 1, "not a whole .npy file"),
        ("run m.onnx --input x=records.npy", 1, "holds a structured array"),
        ("run absent.onnx", 1, "absent.onnx"),
        ("run x.npy", 1, "not valid ONNX"),
        ("bench m.onnx", 2, "give --size n=N"),
        ("bench m.onnx --size k=1", 2, "no dynamic size k"),
        ("bench m.onnx --size n=1 --seconds soon", 2, "--seconds needs a number"),
        ("export m.onnx m.sjx --size n=1:", 2, "LOW:HIGH"),
        ("export m.onnx m.sjx --size n=9:1", 1, "must go upwards"),
        ("export m.onnx ./m.onnx --size n=1", 2, "would replace the model"),
    ],
)
def test_mistakes_are_named(words, status, message):
    assert message in run(TOOL, *words.split(), status=status)


def copied(source):
    model = onnx.helper.make_model(
        onnx.helper.make_graph([], "g", *[[onnx.ValueInfoProto(name="x")]] * 2)
    )
    onnx.save(model, "same.onnx")
    return [TOOL, "run", "same.onnx", "--input", source, "--output", "out.npy"]


@pytest.mark.parametrize("dtype", ["?", "i1", ">i2", "<u4", ">u8", "<f2", ">f8", ">c8", "<c16"])
def test_npy_files_of_any_order_and_version(dtype):
    values = np.arange(24).reshape(2, 3, 4) * (1 + 2j if "c" in dtype else 1)
    arrays = [values, np.asfortranarray(values), values[1, 1, 1], values[:0]]
    for version, x in enumerate(np.asarray(x).astype(dtype) for x in arrays):
        with open("in.npy", "wb") as file:
            np.lib.format.write_array(file, x, (version % 3 + 1, 0))
        run(*copied("in.npy"))
        np.testing.assert_array_equal(
            np.load("out.npy"), x.astype(x.dtype.newbyteorder("=")), strict=True
        )


def test_npy_files_that_are_wrong(tmp_path):
    whole = (tmp_path / "x.npy").read_bytes()
    for content, words in [
        (whole[:-1], "has only 23 of its 24 bytes"),
        (whole[:40], "claims a header of"),
        (b"", "does not begin as one"),
        (whole.replace(b"<f4", b"|O8"), "the dtype |O8"),
        (whole.replace(b"(2, 3)", b"(-2,3)"), "not a whole .npy file"),
        (whole.replace(b"shape", b"sizes"), "has no plain shape"),
    ]:
        (tmp_path / "bad.npy").write_bytes(content)
        assert words in run(*copied("bad.npy"), status=1)
