"""The same programs on processes, on the devices of one process, and alone."""

import json

import pytest
from jobs import launch, results

CPUS = ["cpu", "cpu:1"]
MIXED = ["opencl:0", "cpu:1"]


@pytest.mark.parametrize("ranks", [None, 1, 2, 4, CPUS, MIXED], ids=str)
def test_values(ranks):
    found = results(ranks, "values")
    devices = ranks if isinstance(ranks, list) else ["cpu"] * len(found)
    everyone = list(range(len(found)))
    assert found == [[rank, rank, everyone, devices[rank]] for rank in everyone]


def test_device_memory_is_staged_through_the_host():
    assert [row[3] for row in results(2, "values", STITCHJIT_DEVICE="opencl:0")] == ["opencl:0"] * 2


def test_large_arrays_between_devices():
    assert results(CPUS, "large") == [[], []]


def test_large_arrays_over_tcp_stay_on_loopback():
    for addresses in results(3, "large", OMPI_MCA_btl="self,tcp"):
        assert len(addresses) >= 4
        assert set(addresses) == {"0100007F"}


@pytest.mark.parametrize("ranks", [3, CPUS], ids=str)
def test_all_ranks_hear_what_is_wrong_and_stay_in_step(ranks):
    found = results(ranks, "disagreements")
    odd = len(found) - 1
    expected = [
        ("all_reduce (sum) of f32[4]", "all_reduce (sum) of f32[5]"),
        ("all_gather of f32[4]", "all_gather of i32[4]"),
        ("broadcast (root 0) of f64[]", "barrier"),
        ("average_gradients of a list of 3", "average_gradients of a list of 1"),
        ("f64[2,3] at position 0", "f64[2,4] at position 0"),
    ]
    for rank, (*mismatches, index, root) in enumerate(found):
        for (kind, message), (first, other) in zip(mismatches, expected, strict=True):
            assert kind == "ValueError"
            assert message.endswith(f"rank 0 has {first}, but rank {odd} has {other}")
        assert index[0] == "IndexError"
        assert f"on rank {odd}" in index[1] and "index 7 is out of range" in index[1]
        assert root[0] == "ValueError" and "the root is 9" in root[1]
        assert (f"on rank {odd}" in root[1]) == (rank != odd)


@pytest.mark.parametrize("ranks", [2, CPUS], ids=str)
def test_a_rank_that_ends_early_fails_the_others(ranks):
    for kind, message in results(ranks, "end_early", "return")[0]:
        assert kind == "RuntimeError"
        assert "rank 1 has ended" in message


@pytest.mark.parametrize("ranks", [2, CPUS], ids=str)
def test_a_rank_that_raises_ends_the_job(ranks):
    process, _ = launch(ranks, "end_early", "raise")
    assert process.returncode != 0
    assert "KeyError: 'the cause'" in process.stderr


def test_a_rank_that_raises_does_not_wait_for_its_collectives():
    process, _ = launch(2, "fail_with_work_in_flight")
    assert process.returncode == 1
    assert "KeyError: 'the cause'" in process.stderr


def test_a_program_that_a_rank_starts_is_no_rank():
    for refusal, size in results(2, "start_a_program"):
        assert "STITCHJIT_MPI_PLUGIN=off" in refusal and size == 1


def test_a_helper_thread_is_no_rank():
    for kind, message in results(CPUS, "ask_from_a_helper"):
        assert kind == "RuntimeError" and "none of the ranks" in message


def test_the_launcher_of_another_mpi_is_noticed():
    process, found = launch(None, "libraries", PMI_RANK="0", PMI_SIZE="2")
    assert not found and "MPI sees only this one" in process.stderr


def test_a_rank_that_stalls_ends_the_job():
    process, found = launch(2, "stall", STITCHJIT_MPI_TIMEOUT="3")
    assert process.returncode != 0 and not found
    assert "waited 3 s in a collective (STITCHJIT_MPI_TIMEOUT)" in process.stderr


def test_a_forked_child_has_results_but_no_group():
    assert results(2, "fork") == [[6, 2]] * 2


@pytest.mark.parametrize("order", ["ours first", "theirs first"])
def test_mpi_is_shared_with_the_host(order):
    assert results(2, "share_mpi", order) == [[0, 2, 4, 6, 8]] * 2


def test_the_host_may_finalise_with_work_in_flight():
    for total, (kind, message) in results(2, "share_mpi", "they finalise"):
        assert (total, kind) == (2, "RuntimeError")
        assert "has left the group" in message


def test_a_host_without_threads_is_told_what_is_needed():
    assert "MPI_THREAD_MULTIPLE" in launch(2, "share_single_threaded_mpi")[0].stderr


def test_mpi_is_loaded_only_under_a_launcher():
    assert results(None, "libraries", STITCHJIT_MPI_PLUGIN="/no/such.so") == [False]
    assert results(CPUS, "libraries") == [False] * 2
    assert results(2, "libraries") == [True] * 2


def test_ranks_without_the_plugin_do_not_run_alone():
    process, found = launch(2, "libraries", STITCHJIT_MPI_PLUGIN="/no/such.so")
    assert process.returncode != 0 and not found
    assert "/no/such.so" in process.stderr and "STITCHJIT_MPI_PLUGIN" in process.stderr


def test_each_rank_has_a_timeline_of_its_buckets(tmp_path):
    rounds = results(2, "deep_backward_pass", STITCHJIT_PROFILE=str(tmp_path / "run.json"))
    assert rounds == [5 * 4] * 2
    for name in ("run.json", "run.1.json"):
        events = json.loads((tmp_path / name).read_text())
        buckets = [event for event in events if event["name"] == "average_gradients"]
        replays = [event for event in events if event["name"] in ("replay", "op by op")]
        assert len(buckets) == 5 * 4 <= len(replays)
        assert not {event["tid"] for event in buckets} & {event["tid"] for event in replays}
