"""Data-parallel training, beside one rank on the joined batch."""

import functools
import re
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from jobs import BUILD, execute, launch, mpirun, results

import stitchjit as sj

CPUS = ["cpu", "cpu:1"]


@functools.cache
def alone(shards, ragged):
    return results(None, "train", shards, ragged)[0]["losses"]


@pytest.mark.parametrize("ragged", [False, True], ids=["even", "ragged"])
@pytest.mark.parametrize("ranks", [2, 4, CPUS, ["cpu", "opencl:0"]], ids=str)
def test_ranks_follow_one_rank_on_the_joined_batch(ranks, ragged):
    count = ranks if isinstance(ranks, int) else len(ranks)
    found = results(ranks, "train", count, ragged)
    expected = alone(count if ragged else 1, ragged)
    assert expected[-1] < expected[0] / 3
    np.testing.assert_allclose(found[0]["losses"], expected, rtol=0, atol=1e-5)
    assert [row["losses"] for row in found[1:]] == [[]] * (count - 1)
    if ranks in (2, 4, CPUS):  # Another kind of device rounds its update otherwise.
        assert len({row["digest"] for row in found}) == 1
    if isinstance(ranks, int):
        assert {row["rounds"] for row in found} == {25 * 2}


def test_processes_and_devices_give_the_same_bits():
    assert results(2, "train", 2, True)[0]["digest"] == results(CPUS, "train", 2, True)[0]["digest"]


def test_training_resumes_after_a_rank_is_killed(tmp_path):
    unbroken = results(2, "resume", str(tmp_path / "unbroken"), None)
    assert unbroken[0]["losses"] != unbroken[1]["losses"]
    path = tmp_path / "broken"
    process, found = launch(2, "resume", str(path), 8)
    assert process.returncode != 0 and not found
    assert "signal 9" in process.stderr + process.stdout
    assert int(sj.load_safetensors(path)["optimizer.steps"]) == 5
    saved = path.read_bytes()
    expected = [{**row, "losses": row["losses"][5:]} for row in unbroken]
    for ranks in (2, CPUS):
        path.write_bytes(saved)
        assert results(ranks, "resume", str(path), None) == expected
    path.write_bytes(saved)
    more = results(3, "resume", str(path), None)
    assert len({row["losses"][0] for row in more}) == 3
    assert [row["losses"][0] for row in more[:2]] == [row["losses"][0] for row in expected]


def test_every_rank_hears_why_a_checkpoint_failed(tmp_path):
    for unwritable, unfit in results(2, "bad_checkpoints", str(tmp_path)):
        assert unwritable[0] == "FileNotFoundError" and "no/such" in unwritable[1]
        assert unfit[0] == "ValueError" and "but needs" in unfit[1]


def test_state_is_matched_by_name():
    for a, b, (kind, message) in results(2, "states_that_differ"):
        assert (a, b, kind) == (ord("a"), ord("b"), "ValueError") and "on rank 1" in message


def test_a_bad_label_on_one_rank_leaves_all_alike():
    first, second = results(2, "bad_label")
    assert first == second and first[0] == 4


def test_each_rank_has_its_own_random_stream():
    found = results(2, "streams")
    assert found == results(CPUS, "streams")
    assert found[0] == [7, sj.random.Generator(7).random(3).tolist()]
    assert not set(found[0][1]) & set(found[1][1])


@pytest.mark.parametrize(
    "command",
    [[BUILD / "bin/train_text"], [sys.executable, "examples/train_text.py", "--steps=400"]],
    ids=["c", "python"],
)
def test_the_text_examples_run_under_mpirun(command):
    process = execute([*mpirun(2), *command, "LICENSE"])
    assert process.returncode == 0, process.stderr
    (loss,) = re.findall(r"^final loss: (.*)", process.stdout, re.MULTILINE)
    assert float(loss) < 1.5


def test_the_pytorch_back_end_under_distributed_data_parallel(monkeypatch):
    monkeypatch.setenv("STITCHJIT_TIERS", "fused")  # It counts the matmuls of plans.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    script = Path(__file__).with_name("ddp.py")
    process = execute([sys.executable, "-m", "torch.distributed.run", *options, script])
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("agrees") == 2
