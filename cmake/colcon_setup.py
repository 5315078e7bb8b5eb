"""The `setup.py` of every Python package, for colcon. It reads what pip reads: `pyproject.toml`."""

import shutil
import sys
import tomllib
from pathlib import Path

from setuptools import find_packages, setup

name = Path.cwd().name
project = tomllib.loads((Path(__file__).resolve().parents[1] / "pyproject.toml").read_text())
project = project["project"]

# colcon runs in the system's Python, which has none of our libraries. This gives the executables
# the interpreter of the virtual environment that is active, with or without --symlink-install.
sys.executable = shutil.which("python3")


def own(entries):
    return {key: value for key, value in entries.items() if value.startswith(f"{name}.")}


groups = {group: own(entries) for group, entries in project["entry-points"].items()}
executables = dict.fromkeys(groups["mhc.nodes"], "mhc_ros.executable:main")
groups["console_scripts"] = own(project["scripts"]) | executables

setup(
    name=name,
    version=project["version"],
    packages=find_packages(include=[f"{name}*"]),
    package_data={name: ["**"]},
    exclude_package_data={"": ["*.pyc"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{name}"]),
        (f"share/{name}", ["package.xml"]),
        (f"share/{name}/launch", [str(path) for path in Path("launch").glob("digit.*")]),
    ],
    entry_points={
        group: [f"{key} = {value}" for key, value in entries.items()]
        for group, entries in groups.items()
    },
)
