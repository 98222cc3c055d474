"""Which kernels the CPU gets, and how processes share them."""

import os
import subprocess
import sys

import numpy as np

import stitchjit as sj


def test_processes_share_a_cache_at_once_and_a_later_one_compiles_nothing(tmp_path):
    script = """
import stitchjit as sj
x = sj.reshape(sj.arange(600.0), (20, 30))
counts = [float(sj.sum(f(x @ x.T) > 1)) for f in (sj.sqrt, sj.exp)]
print(counts, sj.stats()["kernels_compiled"] > 0)
"""

    def start():
        environment = {
            **os.environ,
            "STITCHJIT_CACHE_DIR": str(tmp_path),
            "STITCHJIT_TIERS": "fused",
        }
        return subprocess.Popen(
            [sys.executable, "-c", script], env=environment, stdout=-1, text=True
        )

    first = {process.communicate()[0] for process in [start() for _ in range(4)]}
    warm = "[400.0, 400.0] False\n"
    assert first - {warm} == {"[400.0, 400.0] True\n"}
    assert start().communicate()[0] == warm


def test_a_large_transpose_goes_by_blocks():
    x = sj.asarray(np.ones((512, 512), np.float32))
    assert "transpose a block of" in sj.explain(x.T + x)


def test_a_convolution_reads_its_windows_in_place():
    pixels, filters = sj.asarray(np.ones((1, 9, 9, 32))), sj.asarray(np.ones((64, 32, 3, 3)))
    assert "left side in place" in sj.explain(sj.nn.conv(sj.moveaxis(pixels, -1, 1), filters))
