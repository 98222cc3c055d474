"""Sharing a process: other libraries, threads, signals, fork and exit."""

import pytest
from support import run_python

PEERS = """
def peers():
    import jax, numba, torch
    assert float(torch.tanh(torch.ones(500, 500) @ torch.ones(500, 500)).sum()) == 250000
    assert float(jax.jit(lambda x: (x * 2).sum())(jax.numpy.ones(5))) == 10
    @numba.njit(parallel=True)
    def total(n):
        result = 0
        for i in numba.prange(n):
            result += i
        return result
    assert total(1000) == 499500
    return [torch.arange(3), jax.numpy.arange(3)], [torch.from_dlpack, jax.numpy.from_dlpack]

def ours(n):
    import stitchjit as sj
    assert sj.tanh(sj.ones((n, n)) @ sj.ones((n, n))).sum() == n * n
    return sj
"""


@pytest.mark.parametrize("order", ["ours(500); theirs = peers()", "theirs = peers(); ours(500)"])
def test_beside_torch_jax_and_numba(order):
    exchange = "\nprint([back(ours(600).asarray(x) * 2).tolist() for x, back in zip(*theirs)])"
    assert run_python(PEERS + order + exchange).startswith("[[0, 2, 4], [0, 2, 4]]")


def test_threads_record_wait_and_differentiate_at_once():
    assert (
        run_python("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import stitchjit as sj
        sys.setswitchinterval(1e-5)
        shared = sj.asarray(sj.ones((200, 200)), requires_grad=True)
        def work(n):
            if n % 3 == 0:
                with sj.no_grad():
                    y = shared @ shared * n
                    return not y.requires_grad and float(y[0, 0]) == 200 * n
            y = shared * n
            for _ in range(9000 if n % 40 == 1 else 3):  # Some traces are cut within grad.
                y = y * 1.0
            return sj.grad(y.sum(), [shared])[0].mean().item() == n
        with ThreadPoolExecutor(6) as pool:
            print(all(pool.map(work, range(120))))
    """)
        == "True"
    )


SLOW = """
import os, signal, threading, stitchjit as sj
def slow(rounds):
    x = sj.eye(1500, dtype=sj.float32)
    for _ in range(rounds):
        x = x @ x
    return x.sum()
"""


def test_another_thread_runs_during_a_wait_and_ctrl_c_ends_it():
    assert (
        run_python(
            SLOW
            + """
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
y = slow(40)
threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    y.item()
except KeyboardInterrupt:
    print(y.is_ready, y.item())
"""
        )
        == "False 1500.0"
    )


def test_exit_with_work_pending_and_threads_waiting():
    assert (
        run_python(
            SLOW
            + """
import numpy
lent = sj.asarray(numpy.ones(10), copy=False) + sj.from_dlpack(numpy.ones(10), copy=False)
unstarted = slow(1)
for _ in range(2):
    threading.Thread(target=lambda: [slow(1).item() for _ in range(100)], daemon=True).start()
sj.eval(slow(5) + lent)
"""
        )
        == ""
    )


@pytest.mark.parametrize("borrow", ["asarray", "from_dlpack"])
def test_exit_waits_for_a_deleter_that_has_let_go_of_the_gil(borrow):
    code = f"""
import threading, time, numpy, stitchjit as sj
started = threading.Event()
class Owner(bytearray):
    def __del__(self):
        started.set()
        time.sleep(0.3)
        print("freed")
sj.{borrow}(numpy.frombuffer(Owner(64), "float32"), copy=False)
started.wait()
"""
    assert run_python(code) == "freed"


def test_ctrl_c_ends_an_exit_that_waits_for_a_deleter():
    code = """
import atexit, signal, sys, threading, numpy
atexit.register(print, "interrupted")  # It runs after ours.
import stitchjit as sj
started = threading.Event()
class Owner(bytearray):
    def __del__(self):
        started.set()
        threading.Event().wait()
sj.asarray(numpy.frombuffer(Owner(64), "float32"), copy=False)
started.wait()
sys.unraisablehook = lambda _: None
signal.signal(signal.SIGALRM, signal.default_int_handler)
atexit.register(signal.setitimer, signal.ITIMER_REAL, 0.2)
"""
    assert run_python(code) == "interrupted"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method):
    assert (
        run_python(
            SLOW
            + f"""
import multiprocessing, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
pending = slow(2)
sj.eval(pending)
with multiprocessing.get_context("{method}").Pool(2) as pool:
    sums = pool.map(sj.sum, [sj.ones((1000, 1000)) * n for n in range(3)])
print([x.item() for x in sums], pending)
"""
        )
        == "[0.0, 1000000.0, 2000000.0] 1500.0"
    )


def test_a_forked_child_finishes_what_it_inherits():
    assert run_python(
        SLOW
        + """
started, unstarted = slow(2), slow(1)
sj.eval(started)
if os.fork() == 0:
    print(started + unstarted + slow(1), flush=True)
    raise SystemExit
print(os.wait()[1], unstarted)
"""
    ).startswith("4500.0\n0 1500.0")
