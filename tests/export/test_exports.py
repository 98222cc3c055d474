"""Exports give the bits of the program, in the library and in the small runtime."""

import platform
import resource
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from deployment import BUILD, assert_same_bits, encoder, in_small_runtime, run, token_inputs
from support import counting

import stitchjit as sj

SIZES = {"batch": range(1, 4), "length": range(1, 301)}
FAKE_CUDA = {"LD_LIBRARY_PATH": str(BUILD / "tests/gpu/fakes"), "STITCHJIT_DEVICE": "cuda:0"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "encoder.sjx"
    encoder().export(path, sizes=SIZES, targets="host")
    return path


def doubler():
    x = np.ones((2, 3), np.float32)
    return sj.trace_program(lambda x: x * 2, {"x": x}, dynamic={"x": {0: "n"}})


def test_every_size_in_the_ranges_is_served_without_a_compile(path):
    original, loaded = encoder(), sj.load_program(path)
    assert loaded.inputs == original.inputs and loaded.output_names == ("states",)
    assert "length from 1 to 300" in loaded.describe() and loaded.target in loaded.describe()
    shapes = [(1 + length % 3, length) for length in [*range(1, 70), 127, 128, 257, 300]]
    with counting() as rise:
        results = [np.asarray(loaded.run(token_inputs(*shape))[0]) for shape in shapes]
    assert (rise["kernels_compiled"], rise["plans_built"]) == (0, 0)
    for shape, result in list(zip(shapes, results, strict=True))[::6]:
        assert_same_bits(result, original.run(token_inputs(*shape))[0])


def test_the_library_compiles_what_the_file_lacks(path):
    inputs = token_inputs(5, 9)
    expected = encoder().run(inputs)[0]
    assert_same_bits(sj.load_program(path).run(inputs)[0], expected)
    plain = sj.load_program(path, target="none")
    assert plain.target is None
    assert_same_bits(plain.run(inputs)[0], expected)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_small_runtime_gives_the_same_bits(path, threads):
    for length in (1, 17, 200):
        inputs = token_inputs(1, length)
        got = in_small_runtime(path, inputs["input_ids"][0], STITCHJIT_NUM_THREADS=threads)
        assert_same_bits(got, encoder().run(inputs)[0][0])


def test_the_small_runtime_is_small_and_says_what_it_cannot_do(path, tmp_path):
    example, library = BUILD / "bin/run_export", BUILD / "lib/libstitchjit_runtime.so"
    needed = [Path(line.split()[2]) for line in run("ldd", example).splitlines() if "=>" in line]
    ours = [p for p in needed if p.name.startswith(("libstitchjit", "libabsl", "libtbb"))]
    assert library.resolve() in [p.resolve() for p in ours]
    assert sum(p.stat().st_size for p in ours) < 5_000_000
    assert b"LLVM ERROR" not in library.read_bytes()

    assert "the export is for length from 1 to 300" in run(example, path, *[1] * 301, status=1)
    assert "index 50" in run(example, path, 1, 50, status=1)
    encoder().export(tmp_path / "bare.sjx", targets="none")
    assert "has no kernels" in run(example, tmp_path / "bare.sjx", 1, status=1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
def test_the_best_instruction_set_is_picked_at_load(tmp_path):
    path, inputs = tmp_path / "two.sjx", token_inputs(1, 9)
    encoder().export(path, sizes={"batch": 1, "length": 9}, targets=["x86-64-v2", "x86-64"])
    assert sj.load_program(path).target == "x86-64-v2"
    oldest = sj.load_program(path, target="x86-64")
    np.testing.assert_allclose(oldest.run(inputs)[0], encoder().run(inputs)[0], atol=1e-5)
    with pytest.raises(ValueError, match="x86-64, x86-64-v2, but not for sm_80"):
        sj.load_program(path, target="sm_80")


def test_kernels_for_cuda_are_made_without_a_gpu(tmp_path):
    path, inputs = tmp_path / "cuda.sjx", token_inputs(1, 9)
    encoder().export(path, sizes={"batch": 1, "length": range(2, 12)}, targets="sm_80")
    got = in_small_runtime(path, inputs["input_ids"][0], **FAKE_CUDA)
    np.testing.assert_allclose(got, encoder().run(inputs)[0][0], atol=1e-5)
    assert "do not suit this processor" in run(BUILD / "bin/run_export", path, 1, 2, status=1)
    assert sj.load_program(path).target is None


def test_a_size_may_be_a_sum_of_others(tmp_path):
    past, mask = np.ones((3, 2), np.float32), np.ones(4, np.float32)
    program = sj.trace_program(
        lambda past, mask: mask @ sj.concat([past, sj.ones((1, 2), dtype=sj.float32)]),
        {"past": past, "mask": mask},
        dynamic={"past": {0: "past"}, "mask": {0: "total"}},
    )
    program.export(
        tmp_path / "a.sjx", sizes={"past": range(100_000), "total": "past + 1"}, targets="host"
    )
    loaded = sj.load_program(tmp_path / "a.sjx")
    with counting() as rise:
        for n in (0, 1, 2, 31, 4097, 65_537, 99_999):
            inputs = {"past": np.ones((n, 2), np.float32), "mask": np.ones(n + 1, np.float32)}
            assert loaded.run(inputs)[0].tolist() == [n + 1] * 2
    assert rise["plans_built"] == 0


def test_inputs_may_be_pending_strided_or_on_the_tape(tmp_path):
    doubler().export(tmp_path / "a.sjx", sizes={"n": range(1, 9)}, targets="host")
    loaded = sj.load_program(tmp_path / "a.sjx")
    (tmp_path / "a.sjx").unlink()
    x = sj.asarray(np.arange(12, dtype=np.float32).reshape(3, 4))
    for given in (x.T, (x + 1)[:, 1:], sj.ones((2, 3), dtype=sj.float32)):
        np.testing.assert_array_equal(loaded.run({"x": given})[0], 2 * np.asarray(given))
    leaf = sj.asarray(x.T, requires_grad=True)
    assert sj.grad(loaded.run({"x": leaf})[0].sum(), [leaf])[0].tolist() == [[2] * 3] * 4


def test_a_refused_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.sjx"
    path.write_text("old")
    by_data = sj.trace_program(lambda x: x[x > 0], {"x": np.ones(3)})
    for program, options, words in [
        (doubler(), {}, 'these sizes need a range: "n"'),
        (doubler(), {"sizes": {"n": 1, "m": 2}}, 'no dynamic size "m"'),
        (doubler(), {"sizes": {"n": range(5, 2)}}, "must rise"),
        (doubler(), {"sizes": {"n": "m + 1"}}, 'the term "m"'),
        (doubler(), {"sizes": {"n": 1}, "targets": "z80"}, 'no target "z80"'),
        (by_data, {}, "reads a size or a condition from the data"),
    ]:
        with pytest.raises(ValueError, match=words):
            program.export(path, **options)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
    by_data.export(path, targets="none")
    assert sj.load_program(path).run({"x": [1, -2, 3]})[0].tolist() == [1, 3]


def test_damaged_and_newer_files_are_named(path, tmp_path):
    whole = path.read_bytes()

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]

    for content, words in [
        *[
            (whole[:length], "is truncated")
            for length in (0, 5, 47, len(whole) // 2, len(whole) - 1)
        ],
        *[(flipped(at), "is corrupt") for at in range(24, len(whole), len(whole) // 50)],
        (whole + b"\0", "is corrupt"),
        (whole[:8] + struct.pack("<Q", 2) + whole[16:], "format version 2.*needs a newer"),
        (b"\x08\x08\x12 an ONNX file", "is not a stitchjit export"),
    ]:
        (tmp_path / "bad.sjx").write_bytes(content)
        with pytest.raises(ValueError, match=f'bad.sjx" .*{words}'):
            sj.load_program(tmp_path / "bad.sjx")


def lookup(rows, seed):
    """Its matrix is packed after three runs, and each run reads another row of its table."""
    rng = np.random.default_rng(seed)
    table, w = (rng.integers(9, size=(n, 256)).astype(np.float32) for n in (rows, 256))
    ours = sj.asarray(table), sj.asarray(w)
    return sj.trace_program(lambda i: ours[0][i] @ ours[1], {"i": np.arange(32)}), table @ w


@pytest.mark.parametrize(("rows", "has_room"), [(32, True), (4096, True), (4096, False)])
def test_a_loaded_export_is_safe_from_writes_to_its_file(tmp_path, rows, has_room):
    path, other = tmp_path / "a.sjx", tmp_path / "b.sjx"
    program, expected = lookup(rows, 0)
    program.export(path, targets="host")
    lookup(rows, 1)[0].export(other, targets="host")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, limits if has_room else (1 << 20, limits[1]))
    try:
        loaded = sj.load_program(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    for write in [lambda: shutil.copyfile(other, path), lambda: path.write_bytes(b"")]:
        write()
        for first in range(4):
            i = np.linspace(first, rows - 1, 32).astype(int)
            np.testing.assert_array_equal(loaded.run({"i": i})[0], expected[i])
    assert sorted(tmp_path.iterdir()) == [path, other]


def test_a_file_of_format_1_from_another_build_opens():
    stored = Path(__file__).with_name("format_1.sjx")
    program = sj.load_program(stored)
    assert program.target is None and "of another build" in program.describe()
    x = np.arange(10, dtype=np.float32).reshape(2, 5)
    expected = np.tanh(x @ np.linspace(-1, 1, 200).reshape(5, 40) / 8)[1:].mean(0)
    np.testing.assert_allclose(program.run({"x": x})[0], expected, atol=1e-6)
    assert "for another build" in run(BUILD / "bin/run_export", stored, 1, status=1)


def test_the_small_runtime_transforms_every_length(tmp_path):
    def filtered(input_ids, attention_mask, token_type_ids):
        x = sj.astype(input_ids[..., None] + sj.arange(3), sj.float32)
        return sj.fft.irfft(sj.fft.rfft(x, axis=1) * 1j, x.shape[1], axis=1)

    inputs, path = token_inputs(1, 8), tmp_path / "filter.sjx"
    program = sj.trace_program(filtered, inputs, dynamic=dict.fromkeys(inputs, {1: "length"}))
    program.export(path, sizes={"length": range(1, 301)}, targets="host")
    for length in 1, 6, 101, 300:
        inputs = token_inputs(1, length)
        got = in_small_runtime(path, inputs["input_ids"][0])
        assert_same_bits(got, program.run(inputs)[0][0])
