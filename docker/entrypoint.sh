#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
. /mhc/install/setup.bash
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
exec "$@"
