import json

import pytest

from mhc_core.cli import main
from mhc_core.files import SHIPPED_POLICY, atomic


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_info_names_the_shipped_files(capsys):
    assert main(["info", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["policy"] == str(SHIPPED_POLICY)


@pytest.mark.parametrize(
    "arguments",
    [
        "fly",
        "play nowhere.npz --headless",
        f"play {__file__} --headless",
        f"eval {__file__}",
        "eval --clips setZ",
        "up --robot digit",
        "up --policy nowhere.onnx",
        "check --address digit.local --library x",
        "bag wave --out /",
        f"plot {__file__} --out x.png",
        f"export {__file__} --out x.onnx",
        "train --run x --minutes 0",
    ],
)
def test_bad_input_gets_one_line_and_a_failure(arguments, capsys):
    assert main(arguments.split()) == 1
    assert capsys.readouterr().err.count("\n") == 1
