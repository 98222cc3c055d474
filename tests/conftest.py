import functools
import os
import subprocess
import sys

import hypothesis
import pytest

os.environ["STITCHJIT_CACHE_DIR"] = "off"
os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
# TensorFlow turns oneDNN on for some processors, and its softmax then refuses six axes.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
hypothesis.configuration.set_hypothesis_home_dir("build/hypothesis")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25 * int(os.environ.get("STITCHJIT_TEST_EFFORT", "1")),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
pytest.register_assert_rewrite("support", "compiled", "wrapped")


def pytest_configure(config):
    # NumPy warns of the overflows and empty means that the tests ask it for.
    config.addinivalue_line("filterwarnings", "ignore::RuntimeWarning")
    config.addinivalue_line(
        "markers", "fused: counts plans or kernels, so every trace needs a plan"
    )


def pytest_pyfunc_call(pyfuncitem):
    """The tiers are chosen once for each process, so such a test gets its result from another."""
    if not pyfuncitem.get_closest_marker("fused") or os.environ.get("STITCHJIT_TIERS") == "fused":
        return None
    report = fused_report(pyfuncitem.path)
    assert f"PASSED {pyfuncitem.nodeid}" in report.splitlines(), report
    return True


@functools.cache
def fused_report(path):
    command = [sys.executable, "-m", "pytest", "--quiet", "-rp", "-m", "fused", path]
    environment = os.environ | {"STITCHJIT_TIERS": "fused"}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout
