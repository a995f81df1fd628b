#!/bin/sh
# Written by ralph-git. To take it out and put back what was here: ralph-git uninstall
hook='@HOOK@'
placement='@PLACEMENT@'
installed='@BINARY@'

# This runs four times a commit, so the usual path starts no program but the binary.
if [ "$placement" = configuration ]; then
    # Git runs the other hooks itself. Honour the usual way of switching all of them off.
    case ${GIT_CONFIG_PARAMETERS-} in *[Hh]ooks[Pp]ath\'=\'/dev/null\'*) exit 0 ;; esac
elif [ "${1-}" != --ralph-git-probe ]; then
    theirs=${0%/*}.before-ralph-git/$hook
    if [ "$placement" = dispatcher ] && [ ! -x "$theirs" ]; then
        folder=$(git config --type=path --get core.hooksPath '!/ralph-git/hooks$') ||
            folder=${0%/*}/../../hooks
        theirs=$folder/$hook
    fi
    if [ -f "$theirs" ] && [ -x "$theirs" ]; then
        "$theirs" "$@"
        status=$?
        [ "$status" -eq 0 ] || [ "$hook" = post-commit ] || exit "$status"
    fi
fi

binary=$installed
if command -v ralph-git >/dev/null; then
    # npm puts a launcher on PATH that takes 100 ms to start the same binary.
    case $installed in
        */node_modules/*) [ -x "$installed" ] || binary=ralph-git ;;
        *) binary=ralph-git ;;
    esac
elif [ ! -x "$installed" ]; then
    if [ "$hook" = prepare-commit-msg ]; then
        echo "ralph-git: not found on PATH, so this commit is not gated or stamped" >&2
    fi
    exit 0
fi

[ "${1-}" != --ralph-git-probe ] || exec "$binary" --version
exec "$binary" hook "$hook" "$@"
