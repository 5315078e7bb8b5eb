"""That the benchmarks run and report. How fast they run is no test's business."""

import re
import socket

import pytest

from mhc_bench.measure import at_both_sizes, cost_of, spread
from mhc_bench.verbs import _is_unused
from mhc_core.cli import main
from mhc_core.errors import MhcError


def test_it_prints_one_table_with_both_sizes(spawn):
    process = spawn("mhc", "bench", "vr", "control_step")
    assert process.wait(120) == 0
    *progress, header, _, vr, step = process.output().splitlines()
    assert progress == ["measuring vr", "measuring control_step"]
    assert header == "| | usual | ten times that |" and vr.startswith("| VR poses")
    assert len(re.findall(r"\d ms, p99 \d", step)) == 2


def test_figures_are_what_was_measured():
    assert spread([0.001] * 98 + [0.005] * 3) == "1.00 ms, p99 5.00"
    assert at_both_sizes("size", str, 3) == ("size", "3", "30")
    with pytest.raises(MhcError, match="`mhc play nothing` failed"):
        cost_of("play", "nothing")


def test_a_commands_memory_leaves_out_the_benchmarks_own():
    ballast = b"x" * 300_000_000
    assert 5 < cost_of("info").megabytes < len(ballast) / 2e6


def test_it_keeps_out_of_a_ros_domain_that_is_in_use():
    with socket.socket(type=socket.SOCK_DGRAM) as node:
        node.bind(("127.0.0.1", 7412 + 250 * 17))
        assert not _is_unused(17)
    assert _is_unused(17)


def test_bad_names_are_refused_before_anything_runs(capsys):
    assert main(["bench", "vr", "warp"]) == 1 and main(["bench", "--motions", "none.bvh"]) == 1
    printed = capsys.readouterr()
    assert not printed.out and "valid: start_up" in printed.err and "none.bvh" in printed.err
