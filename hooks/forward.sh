#!/bin/sh
# Written by ralph-git. It runs the hook of this name that git would run without ralph-git.
folder=$(git config --type=path --get core.hooksPath '!/ralph-git/hooks$') ||
    folder=${0%/*}/../../hooks
hook=${0##*/}
hook=${hook%.legacy}
theirs=$folder/$hook

# A hook that another tool wrote over this file was moved here. A link only leads back to this file.
guest=${0%/*}.before-ralph-git/$hook
if [ -x "$guest" ] && [ ! -L "$guest" ]; then
    # A tool that has a hook in both folders runs once.
    if [ ! -f "$theirs" ] || [ ! -x "$theirs" ] || cmp -s "$guest" "$theirs" ||
        { grep -qs call_lefthook "$guest" && grep -qs call_lefthook "$theirs"; }; then
        exec "$guest" "$@"
    fi
    # Both hooks need all of the input. The dot keeps the input's last newline.
    input=
    case $hook in pre-push | post-rewrite) input=$(cat && echo .) ;; esac
    printf %s "${input%.}" | "$theirs" "$@"
    status=$?
    case $status:$hook in 0:* | *:post-*) ;; *) exit "$status" ;; esac
    printf %s "${input%.}" | "$guest" "$@" || exit
    exit "$status"
fi

if [ -f "$theirs" ] && [ -x "$theirs" ]; then
    exec "$theirs" "$@"
fi

# git-lfs writes its own hook on first use, but not over this file. Without it a push uploads nothing.
if [ "$hook" = pre-push ] && [ -d "${0%/*}/../../lfs/objects" ] && command -v git-lfs >/dev/null; then
    exec git lfs pre-push "$@"
fi
