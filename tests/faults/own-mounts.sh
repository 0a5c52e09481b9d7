#!/bin/sh
# Runs a command in a mount namespace of its own, so that no other process sees what it mounts.
# Where that is not allowed, the command runs without one, and the tests that mount are skipped.
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
if unshare $as_root --mount mount -t tmpfs tmpfs /tmp 2>/dev/null; then
  exec unshare $as_root --mount sh -c 'OWN_MOUNTS=$(readlink /proc/self/ns/mnt) exec "$@"' sh "$@"
fi
exec "$@"
