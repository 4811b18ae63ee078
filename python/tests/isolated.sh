#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, with Ray's usage statistics off. Needs root.
set -euo pipefail
export RAY_USAGE_STATS_ENABLED=0
# On any system, this makes Ray take loopback as its address without looking for another.
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
exec unshare --net bash -c 'ip link set lo up && exec "$@"' isolated "$@"
