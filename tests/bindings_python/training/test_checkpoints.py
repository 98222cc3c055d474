import json
import os
import resource
import signal

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from support import ALL, assert_same

import stitchjit as sj
from stitchjit import nn, optim

ARRAYS = {
    **{name: np.arange(6).astype(name).reshape(2, 3) for name in [*ALL[:-1], "float16"]},
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 2), np.float32),
    'a "quoted"\n\\ näme': np.ones(1, np.uint8),
}
METADATA = {"step": "7", "note": '"}\n'}


def test_round_trips_with_the_safetensors_package(tmp_path):
    ours, theirs = tmp_path / "ours.safetensors", tmp_path / "thëirs.safetensors"
    half = np.array([1.5, -2], ml_dtypes.bfloat16)
    sj.save_safetensors(
        ours, {"half": half, **{name: sj.asarray(a.T).T for name, a in ARRAYS.items()}}, METADATA
    )
    with safetensors.safe_open(ours, "np") as file:
        assert file.metadata() == METADATA
        safetensors.numpy.save_file(
            {name: file.get_tensor(name) for name in file.keys()}, theirs, METADATA
        )
    loaded = sj.load_safetensors(theirs)
    assert loaded.pop("half").numpy().tobytes() == half.tobytes()
    assert loaded.keys() == ARRAYS.keys() and sj.safetensors_metadata(theirs) == METADATA
    for name, a in ARRAYS.items():
        assert_same(loaded[name], a)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_training_resumes_bit_for_bit(tmp_path, dtype):
    def start():
        model = nn.Linear(3, 2).astype(dtype)
        return model, optim.AdamW(model.parameters(), optim.cosine_decay(0.1, 10))

    def train(model, optimizer):
        for _ in range(3):
            optimizer.step(sj.grad(nn.mse_loss(model(sj.eye(3)), 1.0), optimizer.params))

    first, second = start(), start()
    train(*first)
    for saved, restored in zip(first, second, strict=True):
        sj.save_safetensors(tmp_path / "state", saved.state_dict())
        restored.load_state_dict(sj.load_safetensors(tmp_path / "state"))
    train(*first)
    train(*second)
    assert sj.array_equal(first[0].weight, second[0].weight)
    for name, x in first[1].state_dict().items():
        assert sj.array_equal(x, second[1].state_dict()[name])


def test_a_save_that_fails_midway_leaves_the_old_file(tmp_path):
    path, link = tmp_path / "model", tmp_path / "latest"
    link.symlink_to(path)
    sj.save_safetensors(path, {"w": [0]})
    path.chmod(0o640)
    sj.save_safetensors(link, {"w": [1]})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            sj.save_safetensors(link, {"w": sj.ones(10**6)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert sj.load_safetensors(path)["w"].tolist() == [1]
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["latest", "model"]


def test_errors_name_the_file_and_the_cause(tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(FileNotFoundError, match="model.safetensors"):
        sj.load_safetensors(path)
    with pytest.raises(IsADirectoryError):
        sj.save_safetensors(tmp_path, {})
    with pytest.raises(TypeError, match="no such dtype"):
        sj.save_safetensors(path, {"z": [1j]})
    with pytest.raises(TypeError, match="must be strings, but got 7"):
        sj.save_safetensors(path, {}, {"step": 7})
    with open(path, "wb") as file:
        np.savez(file, w=np.ones(3))
    with pytest.raises(ValueError, match="zip archive"):
        sj.load_safetensors(path)
    path.write_text("version 1\noid sha256:0\n")
    with pytest.raises(ValueError, match="Git LFS pointer"):
        sj.load_safetensors(path)


def write_index(folder, weight_map, name="model.safetensors.index.json"):
    text = json.dumps({"metadata": {"total_size": 24}, "weight_map": weight_map}, indent=2)
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture
def shards(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    sj.save_safetensors(folder / "1.safetensors", {"b": [1], "c": [2]}, {"format": "pt"})
    sj.save_safetensors(folder / "2.safetensors", {"a": [3]}, {"format": "pt", "last": "yes"})
    write_index(folder, {"a": "2.safetensors", "b": "1.safetensors", "c": "1.safetensors"})
    return folder


def lists_in(path):
    return {name: x.tolist() for name, x in sj.load_safetensors(path).items()}


def test_a_sharded_checkpoint_opens_by_its_index_or_its_folder(shards, tmp_path):
    cached = tmp_path / "snapshot"  # As in a download cache.
    cached.mkdir()
    for file in shards.iterdir():
        (cached / file.name.replace("model", "unet")).symlink_to(file)
    for path in [shards, f"{shards}/", shards / "model.safetensors.index.json", cached]:
        assert lists_in(path) == {"a": [3], "b": [1], "c": [2]}
        assert sj.safetensors_metadata(path) == {"format": "pt", "last": "yes", "total_size": "24"}


def test_a_folder_must_hold_one_checkpoint(shards):
    (shards / "model.safetensors.index.json").unlink()
    with pytest.raises(ValueError, match="no single checkpoint, but 1.safetensors, 2.safetensors"):
        sj.load_safetensors(shards)
    (shards / "1.safetensors").unlink()
    assert lists_in(shards) == {"a": [3]}
    (shards / "2.safetensors").unlink()
    with pytest.raises(FileNotFoundError, match="a safetensors file or an index in"):
        sj.load_safetensors(shards)


def test_a_bad_index_names_its_fault(shards, tmp_path):
    outside = tmp_path / "outside.safetensors"
    sj.save_safetensors(outside, {"a": [4]})
    (shards / "link").symlink_to(outside)
    for shard, error, words in [
        ("../outside.safetensors", ValueError, "outside the model's folder"),
        (str(outside), ValueError, "outside the model's folder"),
        ("link", ValueError, "a link out of the model's folder"),
        ("", ValueError, "names no file"),
        (7, ValueError, "not a file's name"),
        ("1.safetensors", ValueError, 'puts "a" in "1.safetensors", which has no such tensor'),
        ("3.safetensors", FileNotFoundError, "shard .*3.safetensors"),
        ("model.safetensors.index.json", ValueError, "not a whole safetensors file"),
    ]:
        with pytest.raises(error, match=words):
            sj.load_safetensors(write_index(shards, {"a": shard}))
    for text, words in [('{"layers": 2}', 'no "weight_map"'), ('{"weight', "not a JSON object")]:
        (shards / "config.json").write_text(text)
        with pytest.raises(ValueError, match=words):
            sj.load_safetensors(shards / "config.json")


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("F8_E4M3", "float8_e4m3fn"),
        ("F8_E5M2", "float8_e5m2"),
        ("F8_E4M3FNUZ", "float8_e4m3fnuz"),
        ("F8_E5M2FNUZ", "float8_e5m2fnuz"),
        ("F8_E8M0", "float8_e8m0fnu"),
        ("F4", "float4_e2m1fn"),
    ],
)
def test_every_small_float_is_widened_exactly(tmp_path, spelling, name):
    stored = np.resize(np.arange(257).astype(np.uint8), 300_000)
    codes = np.stack([stored % 16, stored // 16], 1).ravel() if spelling == "F4" else stored
    entry = {"dtype": spelling, "shape": [3, codes.size // 3], "data_offsets": [0, stored.size]}
    header = json.dumps({"w": entry}).encode()
    (tmp_path / "w").write_bytes(len(header).to_bytes(8, "little") + header + stored.tobytes())
    loaded = sj.load_safetensors(tmp_path / "w")["w"]
    assert loaded.dtype == sj.bfloat16
    got = loaded.astype(sj.float32).numpy()
    want = codes.view(getattr(ml_dtypes, name)).astype(np.float32).reshape(3, -1)
    np.testing.assert_array_equal(got, want)
    assert (np.signbit(got) == np.signbit(want))[want == 0].all()
