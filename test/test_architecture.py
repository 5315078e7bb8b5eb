"""What the packages import and declare. `lint-imports` checks the direction of the imports."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("src/*/setup.py"))
ROS = re.compile(r"rclpy|\w+_(msgs|srvs|interfaces)")


def sources(package):
    return sorted((ROOT / "src" / package / package).rglob("*.py"))


def imported(package):
    """Top-level names. A script that states its own dependencies does not count."""
    names = set()
    for text in (path.read_text() for path in sources(package)):
        for node in () if "# /// script" in text else ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                names.update(alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module.split(".")[0])
    return names - sys.stdlib_module_names - {package}


def test_the_controller_needs_no_heavy_library():
    code = "import sys, mhc_core.control.controller; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxruntime" in modules and not {"torch", "pydrake", "mujoco", "rclpy"} & set(modules)


def test_only_the_nodes_import_ros():
    modules = [
        ".".join(path.relative_to(ROOT / "src" / package).with_suffix("").parts)
        for package in set(PACKAGES) - {"mhc_ros"}
        for path in sources(package)
        if not path.stem.endswith(("node", "__")) and path.parent.name != "ros"
    ]
    assert {"mhc_retarget.pipeline", "mhc_sim.local"} <= set(modules)
    code = "import sys; sys.modules.update(rclpy=None, mhc_msgs=None); "
    code += f"import mhc_ros.bags, mhc_ros.verbs, {', '.join(modules)}"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_manifest_lists_what_is_imported(package):
    """A library that rosdep does not provide is named in a comment."""
    text = (ROOT / "src" / package / "package.xml").read_text()
    listed = {element.text for element in ElementTree.fromstring(text).iter("exec_depend")}
    from_pip = re.findall(r"\w+", "".join(re.findall(r"<!-- From pip[^:]*:([^>]*)-->", text)))
    for name in imported(package):
        if name in PACKAGES or ROS.fullmatch(name):
            assert name in listed
        else:
            assert f"python3-{name}" in listed or name in from_pip


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras = project["project"]["optional-dependencies"]
    always = project["tool"]["hatch"]["metadata"]["hooks"]["custom"]["always"]
    declared = {
        re.match(r"[\w-]+", line)[0] for line in always + extras["train"] + extras["retarget"]
    }
    providers = packages_distributions()
    for name in set().union(*map(imported, PACKAGES)) - set(PACKAGES):
        found = {one.lower() for one in (name, *providers.get(name, ()))}
        assert ROS.fullmatch(name) or found & declared, name


@pytest.mark.parametrize("package", PACKAGES)
def test_no_module_is_named_in_a_string(package):
    """That would hide a dependency from `lint-imports`."""
    for path in sources(package):
        assert not re.search(r"""["']mhc_[a-z]+\.[\w.{}\[\]]+["']""", path.read_text()), path


@pytest.mark.parametrize("package", ["mhc_core", "mhc_sim", "mhc_retarget", "mhc_training"])
def test_what_runs_without_ros_calls_nothing_that_only_linux_has(package):
    for path in sources(package):
        assert not re.search(r"\bos\.sched_|\.cpu_affinity\(", path.read_text()), path
