"""The `setup.py` of every Python package, for colcon. It reads what pip reads: `pyproject.toml`."""

import tomllib
from pathlib import Path

from setuptools import find_packages, setup

name = Path.cwd().name
project = tomllib.loads(Path("../../pyproject.toml").read_text())["project"]
launch_files = ["../../launch/digit.launch.py"] * (name == "mhc_controller")


def own(entries):
    return [f"{key} = {value}" for key, value in entries.items() if value.startswith(f"{name}.")]


setup(
    name=name,
    version=project["version"],
    packages=find_packages(include=[f"{name}*"]),
    package_data={name: ["*.toml", "*/*.c", "*/*.html", "*/*.xml", "msg/*", "data/**"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{name}"]),
        (f"share/{name}", ["package.xml"]),
        (f"share/{name}/launch", launch_files),
    ],
    entry_points={
        "console_scripts": own(project["scripts"]),
        "mhc.verbs": own(project["entry-points"]["mhc.verbs"]),
    },
)
