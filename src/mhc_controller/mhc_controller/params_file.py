"""Catches the parameter files that ROS would ignore, or meet with a traceback in every node."""

from collections.abc import Collection
from pathlib import Path

import yaml

from mhc_core.errors import MhcError


def check_params_file(path: Path, namespace: str, nodes: Collection[str]) -> None:
    try:
        sections = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise MhcError(f"{path}: not YAML: {' '.join(str(error).split())}") from None
    if not (sections and isinstance(sections, dict)):
        raise MhcError(f"{path}: holds no node's name with ros__parameters under it")
    for key, section in sections.items():
        where, _, node = str(key).rpartition("/")
        if node not in nodes:
            continue
        if not (isinstance(section, dict) and "ros__parameters" in section):
            raise MhcError(f"{path}: {key} has no ros__parameters under it")
        if "*" not in where and where.strip("/") != namespace.strip("/"):
            raise MhcError(
                f"{path}: {key} is not in the stack's namespace, so ROS would ignore it; "
                f"write /**/{node}"
            )
