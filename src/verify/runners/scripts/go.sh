#!/bin/sh
# Stands in for go, to keep the events of `go test`.
here=${0%/*}
scratch=${here%/*}
go=$(PATH=${PATH##*"$here":} && command -v go) || {
    echo "go: command not found" >&2
    exit 127
}
if [ "${1-}" = -C ] && [ "${3-}" = test ]; then cd "$2" && shift 2 || exit; fi
if [ "${1-}" != test ] || [ "${RALPH_GIT_INSIDE-}" = "$scratch" ]; then exec "$go" "$@"; fi
shift
if [ "${1-}" = -C ]; then cd "$2" && shift 2 || exit; fi
# The tests may start go themselves.
export RALPH_GIT_INSIDE="$scratch"

# Takes the packages out of the arguments, which keep the flags.
packages='' tags='' show=failures flag='' is_over=''
for word; do
    shift
    if [ -n "$is_over$flag" ]; then
        [ "$flag" != -tags ] || tags=-tags=$word
        flag=''
    else
        name=-${word#-}
        case $word in --*) name=${word#-} ;; esac
        case $word in -*) ;; *) packages="$packages $word" && continue ;; esac
        case $name in
        -args) is_over=yes ;;
        -failfast | -failfast=*) continue ;;
        -json | -json=true) show=events ;;
        -v | -v=true) show=all ;;
        -tags=*) tags=$word ;;
        -*=* | -[acinx] | -asan | -artifacts | -benchmem | -buildvcs | -cover | -fullpath) ;;
        -linkshared | -modcacherw | -msan | -race | -short | -trimpath | -work) ;;
        -asmflags | -bench* | -*profile* | -buildmode | -compiler | -count | -cover* | -cpu | \
            -exec | -fuzz* | -*cflags | -ldflags | -list | -mod* | -o | -outputdir | -overlay | \
            -p | -parallel | -pgo | -run | -shuffle | -skip | -tags | -timeout | -toolexec | \
            -trace | -vet) flag=$name ;;
        # A flag of the tests' own ends the list of packages.
        *) is_over=yes ;;
        esac
    fi
    set -- "$@" "$word"
done

set -f
report=$scratch/reports/$(date +%s)-$$.txt
# shellcheck disable=SC2086 # One word for each package.
"$go" list -e ${tags:+"$tags"} -f 'package {{.ImportPath}} {{.Dir}}' $packages >"$report" 2>/dev/null
if [ -f "$scratch/folders" ] && grep -q '^package [^ ]* /' "$report" &&
    ! grep -q '^package command-line-arguments ' "$report"; then
    packages=$(while read -r _ package folder; do
        folder=$(cd "$folder" 2>/dev/null && pwd -P)
        if grep -Fqx -- "$folder" "$scratch/folders"; then echo "$package"; fi
    done <"$report")
    [ -n "$packages" ] || { echo "exit 0" >>"$report" && exit 0; }
    # This comes first, so that the gate's own choice of tests wins.
    case $("$go" env GOFLAGS) in
    *-run=*) ;;
    *) [ ! -f "$scratch/names" ] || set -- "-run=$(cat "$scratch/names")" "$@" ;;
    esac
fi

# Without this mawk holds its input back, and a run that is killed shows nothing.
case $(awk -W version 2>&1 </dev/null) in mawk*) eager=-Winteractive ;; *) eager='' ;; esac
{
    # shellcheck disable=SC2086
    "$go" test -json -count=1 $packages "$@" 2>&1
    echo "exit $?"
} | tee -a "$report" | awk ${eager:+"$eager"} -v show="$show" -f "$scratch/go.awk"
