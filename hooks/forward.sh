#!/bin/sh
# Written by ralph-git. It runs the hook of this name that git would run without ralph-git.
folder=$(git config --type=path --get core.hooksPath '!/ralph-git/hooks$') ||
    folder=${0%/*}/../../hooks
theirs=$folder/${0##*/}
if [ -f "$theirs" ] && [ -x "$theirs" ]; then
    exec "$theirs" "$@"
fi

# git-lfs writes its own hook on first use, but not over this file. Without it a push uploads nothing.
if [ "${0##*/}" = pre-push ] && [ -d "${0%/*}/../../lfs/objects" ] && command -v git-lfs >/dev/null; then
    exec git lfs pre-push "$@"
fi
