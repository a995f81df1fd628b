#!/bin/sh
# Written by ralph-git. It runs the hook of this name that git would run without ralph-git.
folder=$(git config --type=path --get core.hooksPath '!/ralph-git/hooks$') ||
    folder=${0%/*}/../../hooks
theirs=$folder/${0##*/}
[ -f "$theirs" ] && [ -x "$theirs" ] || exit 0
exec "$theirs" "$@"
