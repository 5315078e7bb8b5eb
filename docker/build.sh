#!/usr/bin/env bash
# Installs MHC's Python libraries, runs colcon with these arguments, and starts the stack once.
# Run it in the workspace's root, with ROS 2 sourced and a virtual environment active.
set -eo pipefail

python3 - "$(dirname "$0")/../pyproject.toml" <<'PYTHON' | xargs -d '\n' python3 -m pip install --quiet
import sys, tomllib

with open(sys.argv[1], "rb") as file:
    print(*tomllib.load(file)["tool"]["hatch"]["metadata"]["hooks"]["custom"]["always"], sep="\n")
PYTHON
colcon build "${@:---merge-install}"

# shellcheck source=/dev/null
. install/local_setup.bash
mhc up --headless --seconds 2
