#!/bin/sh
# Stands in for cargo, to keep what `cargo test` prints and to learn which targets it built.
here=${0%/*}
scratch=${here%/*}
cargo=$(PATH=${PATH##*"$here":} && command -v cargo) || {
    echo "cargo: command not found" >&2
    exit 127
}
for word; do
    case $word in +* | -* | always | never | auto) ;; *) break ;; esac
done
case ${word-} in test | t) ;; *) exec "$cargo" "$@" ;; esac
[ "${RALPH_GIT_INSIDE-}" != "$scratch" ] || exec "$cargo" "$@"
# The tests may start cargo themselves.
export RALPH_GIT_INSIDE="$scratch"
# A quiet run does not name its tests, and one that does not capture mixes up their messages.
export CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false RUST_TEST_NOCAPTURE=0

targets=$(cat "$scratch/targets" 2>/dev/null)
format=--message-format=json-render-diagnostics
for word; do
    case $word in
    --lib | --bin* | --doc | --example* | --bench* | --test | --test=*) targets='' ;;
    --message-format*) format='' ;;
    --no-run) exec "$cargo" "$@" ;;
    esac
done

# Runs the gate's command on the targets in $1, or on its own if there are none.
run() {
    only=$1 is_added=''
    shift
    for word; do
        shift
        case $word in
        -q | --quiet | -v | -vv | --verbose | --no-fail-fast | --nocapture | --no-capture) continue ;;
        --all-targets | --tests) [ -z "$only" ] || continue ;;
        esac
        set -- "$@" "$word"
        if [ -z "$is_added" ] && { [ "$word" = test ] || [ "$word" = t ]; }; then
            # shellcheck disable=SC2086 # One word for each flag.
            set -- "$@" --no-fail-fast $format $only
            is_added=yes
        fi
    done
    echo "folder $(pwd -P)" >"$report"
    {
        "$cargo" "$@" 2>&1
        echo "$?" >"$report.exit"
    } | tee -a "$report" | while IFS= read -r line; do
        case ${format:+json}$line in 'json{"reason":'*) ;; *) printf '%s\n' "$line" ;; esac
    done
}

report=$scratch/reports/$(date +%s)-$$.txt
run "$targets" "$@"
# The wanted targets may be outside the packages that the gate tests.
if [ -n "$targets" ] && grep -Eq 'error.*(no test target named|no library targets)' "$report" &&
    ! grep -q '^{"reason":' "$report"; then
    rm "$report.exit"
    run '' "$@"
fi
status=$(cat "$report.exit")
echo "exit ${status:=1}" >>"$report"
exit "$status"
