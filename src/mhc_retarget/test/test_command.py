import csv
import gzip
import shutil

import numpy as np
import pytest

from mhc_core.cli import main
from mhc_core.clip import clip_files, load_clip
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.pose import ANGLES
from mhc_retarget import limits
from mhc_retarget.library import MANIFEST


def mhc(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture
def brief(actor):
    return actor(seconds=0.4)


def half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])


def edited(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new))


def pickled(path):
    np.savez(path, poses=np.array([{"a": 1}]))


@pytest.mark.parametrize(
    ("kind", "spoil", "cause"),
    [
        *((kind, lambda p: p.write_bytes(b""), "empty") for kind in ("bvh", "fbx", "glb", "smpl")),
        *((kind, half, "truncated") for kind in ("bvh", "fbx", "glb")),
        ("smpl", half, "cannot be read as NPZ"),
        ("smpl", pickled, "allow_pickle=False"),
        ("bvh", lambda path: path.unlink(), "No such file"),
        ("bvh", edited("0.970000", "nan"), "NaN or infinity in frame 0"),
        ("bvh", edited("Hand", "Wing"), "not a human"),
        ("bvh", edited("-0.43", "-4.3"), "not a human"),
        ("bvh", edited("Frames: 13", "Frames: 900000"), "limit is 1800 s"),
        ("bvh", edited("0.03333333", "0"), "--fps"),
        ("bvh", edited("0.03333333", "0.001"), "too short"),
    ],
)
def test_bad_input_gets_one_line(brief, tmp_path, capsys, kind, spoil, cause):
    path = getattr(brief, kind)(tmp_path / f"take.{kind.replace('smpl', 'npz')}")
    spoil(path)
    assert mhc("retarget", path, "--out", tmp_path / "out") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line and cause in line.replace(str(path), "")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "advice"), [("a.c3d", "BVH"), ("a.amc", "BVH"), ("a.pkl", "savez")]
)
def test_other_formats_get_advice(tmp_path, capsys, name, advice):
    (tmp_path / name).write_text("data")
    assert mhc("retarget", tmp_path / name, "--out", tmp_path) == 1
    assert advice in capsys.readouterr().err


def test_the_size_limit_counts_unpacked_bytes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    (path := tmp_path / "big.bvh.gz").write_bytes(gzip.compress(b"0" * (2 << 20)))
    assert mhc("retarget", path, "--out", tmp_path) == 1
    assert "limit of 1 MiB" in capsys.readouterr().err


def test_a_folder_goes_on_past_a_bad_file_and_keeps_namesakes(brief, tmp_path, capsys):
    (folder := tmp_path / "in" / "deeper").mkdir(parents=True)
    brief.bvh(folder / "take.v1.bvh")
    brief(seconds=0.6).fbx(folder.parent / "take.fbx")
    (folder / "bad.bvh").write_text("HIERARCHY")
    (folder / "notes.txt").write_text("not motion")
    for _ in range(2):  # the second run must not take the first one's clips for sources
        assert mhc("retarget", folder.parent, "--out", folder, "--jobs", 2) == 1
        lengths = {path.name: len(load_clip(path).pose) for path in clip_files(folder)}
        assert lengths == {"take.npz": 21, "take-2.npz": 31}
        assert len(capsys.readouterr().err.splitlines()) == 1


def test_an_input_is_never_overwritten(brief, tmp_path, capsys):
    before = (path := brief.smpl(tmp_path / "take.npz", fps=30)).read_bytes()
    assert mhc("retarget", path, "--out", tmp_path) == 1
    assert path.read_bytes() == before and "will not overwrite" in capsys.readouterr().err


def test_the_manifest_names_the_shipped_sets_and_holds_whole_takes_out():
    takes = {row["clip"]: row["take"] for row in csv.DictReader(MANIFEST.read_text().splitlines())}
    folders = "setA", "setB", "setC", "extra", "held-out"
    shipped = [
        f"{name}/{path.stem}" for name in folders for path in clip_files(SHIPPED_CLIPS / name)
    ]
    assert sorted(takes) == sorted(shipped)
    held_out = {take for clip, take in takes.items() if clip.startswith("held-out/")}
    assert held_out and not held_out & {
        t for c, t in takes.items() if not c.startswith("held-out/")
    }
    assert len({path.stem for path in clip_files()}) == len(clip_files())


def test_the_library_cuts_takes_and_names_the_missing(actor, tmp_path, capsys):
    actor(seconds=6).bvh(tmp_path / "64_11.bvh")
    assert mhc("library", tmp_path, "--out", tmp_path / "out") == 1
    assert load_clip(tmp_path / "out/setA/64_11_golf-putt.npz").seconds == pytest.approx(4.76)
    assert "144_13" in capsys.readouterr().err


def test_a_whole_cmu_take_rebuilds_its_shipped_clip(shared, tmp_path):
    shutil.copy(shared / "mocap/formats/cmu_115_05_box_ascii.fbx.gz", tmp_path / "115_05.fbx.gz")
    mhc("library", tmp_path, "--out", tmp_path)
    rebuilt, shipped = (
        load_clip(f / "setA/115_05_box-pickup.npz") for f in (tmp_path, SHIPPED_CLIPS)
    )
    assert np.abs(rebuilt.pose - shipped.pose)[:, ANGLES].mean() < 0.03  # this edition has no toes
