"""The Python package and the tools on GPUs: PoCL, and the fake CUDA driver."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/dev"
ENVIRONMENT = {
    **os.environ,
    "STITCHJIT_CACHE_DIR": "off",
    "LD_LIBRARY_PATH": str(BUILD / "tests/gpu/fakes"),
    "POCL_CACHE_DIR": str(BUILD / "tests/gpu/pocl"),
}
GPUS = ["opencl:0", "cuda:1"]


def run(*command, **settings):
    done = subprocess.run(command, env=ENVIRONMENT | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def python(code, **settings):
    prelude = "import numpy as np, pytest, stitchjit as sj\n"
    return run(sys.executable, "-c", prelude + textwrap.dedent(code), **settings)


@pytest.mark.parametrize("tool", [[BUILD / "bin/stitchjit"], [sys.executable, "-m", "stitchjit"]])
def test_the_tool_lists_devices_and_says_why_not(tool, tmp_path):
    listed = [line.split()[0] for line in run(*tool, "devices").splitlines()]
    assert listed[:2] == ["cpu", "cuda:0"] and "hip:1" in listed and "opencl:0" in listed

    (tmp_path / "libcuda.so.1").write_text("damaged")
    broken = {"LD_LIBRARY_PATH": str(tmp_path), "OCL_ICD_VENDORS": str(tmp_path)}
    text = run(*tool, "devices", STITCHJIT_DEVICE="cuda:0", **broken)
    assert "cuda      unavailable: its driver was not loaded: " in text
    assert "libcuda.so.1: file too short" in text
    assert "opencl    unavailable: the OpenCL loader has no platform installed" in text


def test_no_driver_is_loaded_for_work_on_the_cpu():
    code = """
        print(sj.asarray([1, 2], device="cpu").sum(), sj.zeros(2).device)
        maps = open("/proc/self/maps").read()
        print([name for name in ("cuda", "OpenCL", "amdhip") if name in maps])
    """
    assert python(code) == "3 cpu\n[]"


@pytest.mark.parametrize("device", GPUS)
def test_a_program_runs_unchanged(device, tmp_path):
    code = f"""
        import pickle
        sj.random.seed(0)
        x = sj.random.normal(size=(32, 8), dtype=sj.float32)
        labels = sj.argmax(x[:, :3], axis=1)
        model = sj.nn.Linear(8, 3)
        optimizer = sj.optim.AdamW(model.parameters(), lr=0.1)
        for _ in range(30):
            loss = sj.nn.cross_entropy(model(x), labels)
            optimizer.step(sj.grad(loss, optimizer.params))
        sj.save_safetensors({str(tmp_path / "x")!r}, {{"x": x}})
        back = sj.load_safetensors({str(tmp_path / "x")!r})["x"]
        assert back.device == loss.device == pickle.loads(pickle.dumps(x)).device
        assert np.array_equal(back.T[::-2], np.asarray(x).T[::-2])
        print(loss.device, f"{{float(loss):.3f}}", sj.unique_values(labels), x[x > 2].shape)
    """
    on_cpu = python(code)
    assert float(on_cpu.split()[1]) < 0.3
    assert python(code, STITCHJIT_DEVICE=device) == on_cpu.replace("cpu", device)


@pytest.mark.parametrize("device", GPUS)
def test_what_is_not_yet_an_array_follows_the_arrays(device):
    code = f"""
        x = sj.arange(6.0, device="{device}").reshape(2, 3)
        x[0, [0, 2]] = [7, 8]
        x[np.array([False, True])] = -1
        y = sj.where(x > 0, x, np.zeros(3))[[1, 0]] @ np.ones(3) + [1, 2]
        z = sj.concat([sj.clip(y, 2, 10), sj.asarray([y[0], 5.0])])
        picks = np.array([2, 0])
        assert x[[0, 1], picks].tolist() == [8, -1] and x[x.any(1).tolist()].shape == (2, 3)
        assert sj.repeat(y, picks).tolist() == [1, 1] and sj.outer(y, picks)[1, 0] == 36
        assert sj.nn.embedding(picks, x.T).tolist() == [[8, -1], [7, -1]]
        assert sj.nn.cross_entropy(x * 0, picks).item() == pytest.approx(np.log(3))
        assert sj.nn.mse_loss(y, [1.0, 16.0]) == 2 and sj.diff(y, prepend=[0.0])[0] == 1
        print(z.device, z.tolist(), sj.zeros_like(z).device, z.to_device("cpu").device)
        with pytest.raises(ValueError, match="is on {device}, but .* is on cpu"):
            x + sj.ones(3)
        with pytest.raises(ValueError, match="needs a copy"):
            sj.asarray(np.ones(2), device="{device}", copy=False)
    """
    assert python(code) == f"{device} [2.0, 10.0, 1.0, 5.0] {device} cpu"


def test_dlpack_stays_on_a_cuda_device():
    code = """
        class Other:
            def __init__(self, x):
                self.__dlpack_device__ = x.__dlpack_device__
                self.__dlpack__ = lambda **options: x.__dlpack__(**options | {"copy": False})

        x = sj.arange(4.0, device="cuda:1") * 2
        y = sj.from_dlpack(Other(x[1:]), copy=False)
        print(x.__dlpack_device__(), y.device, (y + 1).tolist(), np.from_dlpack(x, device="cpu"))
        print(sj.from_dlpack(np.ones(1), device="cuda:1").device)
        with pytest.raises(BufferError, match="needs a copy"):
            np.from_dlpack(x, device="cpu", copy=False)
        print(np.from_dlpack(x.to_device("opencl:0")))
    """
    assert python(code) == "(2, 1) cuda:1 [3.0, 5.0, 7.0] [0. 2. 4. 6.]\ncuda:1\n[0. 2. 4. 6.]"


@pytest.mark.parametrize("device", GPUS)
def test_a_process_may_exit_with_work_pending(device):
    code = "y = sj.tanh(sj.arange(5000.0)) * np.random.rand(); sj.eval(y); print('done')"
    assert python(code, STITCHJIT_DEVICE=device, POCL_KERNEL_CACHE="0") == "done"


def test_the_benchmark_runs():
    devices = ["--device", "cuda:0", "--torch-device", "cpu"]
    brief = ["--seconds", "0.01", "--calls", "1", "--shrink", "32"]
    script = [sys.executable, ROOT / "bench/gpu/compare.py", BUILD / "bin/stitchjit_gpu_bench"]
    rows = run(*script, *devices, *brief, TORCHDYNAMO_DISABLE="1").splitlines()
    assert len(rows) == 16 and rows[-1].startswith("matmul, geometric mean")


@pytest.mark.parametrize("device, count", [("opencl:0", 12), ("cuda:1", 150)])
@pytest.mark.parametrize("script", ["view_programs.py", "view_gradients.py"])
def test_random_programs_of_views(script, device, count):
    count *= int(os.environ.get("STITCHJIT_TEST_EFFORT", "1"))
    command = [sys.executable, ROOT / "tests/bindings_python/views" / script, "0", str(count)]
    assert run(*command, STITCHJIT_DEVICE=device).startswith(f"{count} programs")


@pytest.mark.parametrize("device", GPUS)
def test_linear_algebra_runs_there_or_through_the_host(device):
    code = """
        rng = np.random.default_rng(0)
        for n in 2, 9:
            a, b = rng.normal(size=(3, n, n)) + 3 * np.eye(n), rng.normal(size=n)
            x = sj.asarray(a, requires_grad=True)
            found = [
                sj.linalg.solve(x, b),
                sj.linalg.solve_triangular(x, b, upper=True),
                sj.linalg.svdvals(x * 1j),
                sj.grad(sj.linalg.slogdet(x).logabsdet.sum(), [x])[0],
            ]
            expected = [
                np.linalg.solve(a, b),
                np.linalg.solve(np.triu(a), b),
                np.linalg.svdvals(a),
                np.linalg.inv(a).mT,
            ]
            for ours, theirs in zip(found, expected):
                assert ours.device == x.device
                np.testing.assert_allclose(ours.numpy(), theirs)
            with pytest.raises(np.linalg.LinAlgError):
                sj.linalg.inv(sj.ones((n, n)))
        print(x.device)
    """
    assert python(code, STITCHJIT_DEVICE=device) == device
