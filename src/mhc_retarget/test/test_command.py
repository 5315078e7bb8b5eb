import csv
import gzip
import re
import shutil

import numpy as np
import pytest

from mhc_core.cli import main
from mhc_core.clip import clip_files, load_clip
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_core.pose import ANGLES
from mhc_retarget import limits
from mhc_retarget.manifest import MANIFEST
from mhc_retarget.pipeline import skeleton_for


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
        (
            "bvh",
            edited("JOINT LeftHand\n{\nOFFSET 0.26", "JOINT Stump\n{\nOFFSET 0.01"),
            "not a human",
        ),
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
    assert path.read_bytes() == before and "is an input" in capsys.readouterr().err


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


def test_files_that_are_not_motion_are_skipped_in_a_folder_only(brief, tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    np.savez(folder / "shape.npz", betas=np.zeros(16), gender="male")
    np.save(folder / "Mean.npy", np.zeros(263))
    brief.glb(folder / "statue.glb", names=())
    for name in ("LICENSE.txt", "settings.toml", "model.pkl"):
        (folder / name).write_text("a = 1")
    assert mhc("retarget", folder, "--out", tmp_path, "--jobs", 1) == 1  # nothing but those
    skipped = [path.name for path in folder.iterdir()]
    brief.smpl(folder / "take.npz", fps=30)
    capsys.readouterr()
    assert mhc("retarget", folder, "--out", tmp_path, "--jobs", 1) == 0
    out, err = capsys.readouterr()
    assert not err and all(re.search(f"skipped.*{name}", out) for name in skipped)
    assert mhc("retarget", folder / "shape.npz", "--out", tmp_path) == 1


def test_another_takes_clip_is_replaced_only_when_told(brief, tmp_path, capsys):
    first, other = brief.bvh(tmp_path / "a.1.bvh"), brief(seconds=0.6).bvh(tmp_path / "a.2.bvh")
    for source, flags, status, frames in [
        (first, (), 0, 21),
        (first, ("--end", 0.2), 0, 11),
        (other, (), 1, 11),
        (other, ("--overwrite",), 0, 31),
    ]:
        assert mhc("retarget", source, "--out", tmp_path, *flags) == status
        assert len(load_clip(tmp_path / "a.npz").pose) == frames


def test_not_even_overwrite_replaces_another_input(brief, tmp_path):
    before = (path := brief.smpl(tmp_path / "a.npz", fps=30)).read_bytes()
    inputs = brief.bvh(tmp_path / "a.bvh"), path
    assert mhc("retarget", *inputs, "--out", tmp_path, "--overwrite", "--jobs", 1) == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "flag", "value"),
    [("a.bvh", "--animation", "x"), ("wave.toml", "--fps", 30), ("a.bvh", "--jobs", 0)],
)
def test_a_flag_that_cannot_be_obeyed_is_refused(brief, tmp_path, capsys, name, flag, value):
    brief.bvh(tmp_path / "a.bvh")
    shutil.copy(SHIPPED_CLIPS / "authored/wave.toml", tmp_path)
    assert mhc("retarget", tmp_path / name, "--out", tmp_path, flag, value) == 1
    assert flag in capsys.readouterr().err


def test_a_clip_records_enough_to_find_its_human_again(actor, tmp_path):
    take, names = actor(motion="jump").bvh(tmp_path / "take.bvh"), tmp_path / "map.toml"
    names.write_text('left_wrist = "LeftHand"')
    flags = "--start", 0.5, "--fps", 40, "--joint-map", names
    assert mhc("retarget", take, "--out", tmp_path, *flags) == 0
    names.unlink()
    clip = load_clip(tmp_path / "take.npz")
    assert clip.origin.source == str(take)
    assert clip.origin.options == {"fps": 40, "start": 0.5, "joint_map": {"left_wrist": "LeftHand"}}
    jump = next(remark for remark in clip.origin.warnings if "jump" in remark.text)
    assert (jump.start + jump.end) / 2 == pytest.approx(1.25 * 30 / 40 - 0.5, abs=0.04)
    assert skeleton_for(clip, take).points == pytest.approx(clip.skeleton.points, abs=2e-3)
    with pytest.raises(MhcError, match="another take"):
        skeleton_for(clip, actor(seconds=3).bvh(tmp_path / "other.bvh"))


def test_shipped_clips_name_no_folders():
    origins = [load_clip(path).origin for path in clip_files()]
    assert any(origins) and not any("/" in origin.source for origin in origins if origin)
