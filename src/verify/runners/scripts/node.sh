#!/bin/sh
# Stands in for node, to put the preload back where a script sets NODE_OPTIONS itself.
here=${0%/*}
if [ "${RALPH_GIT_INSIDE-}" != "${here%/*}" ] && [ -n "${RALPH_GIT_PRELOAD-}" ]; then
    case ${NODE_OPTIONS-} in
    *"$RALPH_GIT_PRELOAD"*) ;;
    *) export NODE_OPTIONS="${NODE_OPTIONS-} $RALPH_GIT_PRELOAD" ;;
    esac
fi
[ -z "${RALPH_GIT_NODE-}" ] || exec "$RALPH_GIT_NODE" "$@"

# Only later folders count: an earlier one may hold a stand-in that leads here.
node=$(PATH=${PATH##*"$here":} && command -v node)
if [ -z "$node" ] || [ "$node" = "$0" ]; then
    echo "node: command not found" >&2
    exit 127
fi
exec "$node" "$@"
