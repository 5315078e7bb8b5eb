import json
from pathlib import Path

import pytest

from mhc_core.cli import main
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_POLICY, Output, atomic


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name in ("a/take.bvh", "b/take.bvh"):
        Path(name).parent.mkdir()
        Path(name).write_text(name)


def write(text, source="a/take.bvh", verb="retarget", path="clips/take.npz", **options):
    with Output(Path(path), verb, [source], **options).writing() as scratch:
        scratch.write_text(text)


def test_a_command_replaces_its_own_earlier_output_and_leaves_nothing_else(folder):
    write("first")
    Path("a/take.bvh").write_text("edited")
    write("second", source=Path("a/take.bvh").resolve())
    assert [file.read_text() for file in Path("clips").iterdir()] == ["second"]


@pytest.mark.parametrize(
    ("edit", "other"), [("", {"source": "b/take.bvh"}), ("", {"verb": "play"}), ("by hand", {})]
)
def test_a_file_that_came_from_something_else_is_replaced_only_when_told(folder, edit, other):
    write("first")
    Path("clips/take.npz").write_text(kept := edit or "first")
    with pytest.raises(MhcError, match=r"take\.npz.*--overwrite"):
        write("second", **other)
    assert Path("clips/take.npz").read_text() == kept
    write("second", overwrite=True, **other)
    assert Path("clips/take.npz").read_text() == "second"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_never_replaced_under_any_name(folder, link):
    link(Path("other.bvh"), "a/take.bvh")
    for path in ("other.bvh", "b/../a/take.bvh"):
        with pytest.raises(MhcError, match="is an input"):
            write("lost", path=path, overwrite=True)


def test_a_file_that_arrives_during_the_work_is_kept(folder):
    output = Output(path := Path("take.npz"), "play")
    with pytest.raises(MhcError, match="--overwrite"), output.writing() as scratch:
        scratch.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_writing_needs_no_home_and_goes_through_a_link_to_an_empty_file(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("a/take.bvh").resolve()))
    Path("empty").touch()
    Path("latest").symlink_to("empty")
    write("new", path="latest")
    assert Path("latest").is_symlink() and Path("empty").read_text() == "new"


def test_info_names_the_shipped_files(capsys):
    assert main(["info", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["policy"] == str(SHIPPED_POLICY)
