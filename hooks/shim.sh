#!/bin/sh
# Written by ralph-git. To take it out and put back what was here: ralph-git uninstall
hook='@HOOK@'
placement='@PLACEMENT@'
installed='@BINARY@'
probe=--ralph-git-probe

# This runs four times a commit, so the usual path starts no program but the binary.
case ${0##*/} in
    "$hook" | "$hook.legacy") theirs=${0%/*}.before-ralph-git/$hook ;;
    *) theirs= ;; # This is a renamed copy, and the other hook may be what called it.
esac
guest=
case $placement in
    configuration)
        # Git runs the other hooks itself. Honour the usual way of switching all of them off.
        case ${GIT_CONFIG_PARAMETERS-} in *[Hh]ooks[Pp]ath\'=\'/dev/null\'*) exit 0 ;; esac
        theirs=
        ;;
    fallback)
        # A git that can list hooks has already run the one in its configuration.
        ! git hook list "$hook" >/dev/null 2>&1 || exit 0
        ;;
    dispatcher | standby)
        # Another tool may have written into the dispatcher's folder.
        [ ! -x "$theirs" ] || guest=$theirs
        if folder=$(git config --type=path --get core.hooksPath '!/ralph-git/hooks$'); then
            theirs=$folder/$hook
        else
            theirs=${0%/*}/../../hooks/$hook
            # The shim in .git/hooks is still there, so let it do the work.
            if [ "$placement" = standby ] && [ -z "$guest" ] && [ -x "$theirs" ] && [ "${1-}" != "$probe" ]; then
                exec "$theirs" "$@"
            fi
        fi
        # A tool that has a hook in both folders runs once.
        if [ -n "$guest" ] && { cmp -s "$guest" "$theirs" || grep -qs '^# Written by ralph-git' "$theirs" ||
            { grep -qs call_lefthook "$guest" && grep -qs call_lefthook "$theirs"; }; }; then
            theirs=
        fi
        ;;
esac

for other in "$theirs" "$guest"; do
    if [ -f "$other" ] && [ -x "$other" ] && [ "${1-}" != "$probe" ]; then
        "$other" "$@"
        status=$?
        [ "$status" -eq 0 ] || [ "$hook" = post-commit ] || exit "$status"
    fi
done

# With no editor, a message that still ends in its stamp does not need stamping again.
if [ "$hook" = commit-msg ] && [ "${GIT_EDITOR-}" = : ] && [ -f "${1-}" ]; then
    while IFS= read -r line; do last=$line; done <"$1"
    case ${last-} in 'Ralph-Tree: '*) exit 0 ;; esac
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

[ "${1-}" != "$probe" ] || exec "$binary" --version
exec "$binary" hook "$hook" "$@"
# Lines added here never run. Write a new file instead, and ralph-git will run that first.
