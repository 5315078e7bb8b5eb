#!/usr/bin/env bash
# Builds the workspace with colcon and checks the result. Run it in the repository's root, with
# ROS 2 and a virtual environment active. The image runs it, and so does CI.
set -eo pipefail

python - <<'PYTHON' | xargs -d '\n' python -m pip install --quiet
import tomllib

with open("pyproject.toml", "rb") as file:
    print(*tomllib.load(file)["tool"]["hatch"]["metadata"]["hooks"]["custom"]["always"], sep="\n")
PYTHON
python -m colcon build --merge-install

# shellcheck source=/dev/null
. install/local_setup.bash
mhc up --headless --seconds 2
