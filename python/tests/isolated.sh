#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, with Ray's usage statistics off.
set -euo pipefail
export RAY_USAGE_STATS_ENABLED=0
# On any system, this makes Ray take loopback as its address without looking for another.
export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0
[ "$EUID" = 0 ] || as_root=--map-root-user
exec unshare --net ${as_root:-} bash -c 'ip link set lo up && exec "$@"' isolated "$@"
