# shellcheck shell=bash
# What the benchmarks share. Each is run as `bench/NAME BUILD`, as root, and prints what it measured
# beside its target. A missed target is reported, and is no failure.
set -euo pipefail

BUILD=$(realpath "${1:-build}")
PATH=$BUILD:$PATH
OUT=results/runs/bench-$(basename "$0")
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
unset EXPERIMENTAL_BPF_SAMPLE_RATE GITHUB_STEP_SUMMARY

# Usage: measure NAME COMMAND ARGUMENT...
# Leaves the result in OUT/NAME. Quiet, unless it fails.
measure() {
    local status=0
    switchmark "$2" --out "$OUT/$1" --overwrite "${@:3}" >/dev/null 2>"$SCRATCH/log" || status=$?
    [[ $status != [23] ]] || { cat "$SCRATCH/log" >&2 && exit "$status"; }
}

# Usage: ask NAME FILTER
# In the jq filter, s is the result's first scenario and v(NAME) a variant of it.
ask() {
    jq -r 'def s: .scenarios[0];
        def v($name): s.variants[] | select(.name == $name);
        def places($count): if . == null then "n/a" else . * pow(10; $count) | round / pow(10; $count) end;
        def percent($count): if . == null then null else . * 100 end | places($count);'"$2" "$OUT/$1/result.json"
}

# Usage: target WHAT VALUE COMPARISON LIMIT
target() {
    jq -nr --arg what "$1" "\"\(\$what): \($2 | if fabs >= 100 then round else . * 1e4 | round / 1e4 end)\"
        + \" (target $3 $4: \(if ($2) * 1 $3 $4 then \"met\" else \"MISSED\" end))\""
}

# Usage: timed COMMAND...
# Sets SECONDS_TAKEN and PEAK_MB.
timed() {
    local peak_kib
    command time -o "$SCRATCH/time" -f '%e %M' "$@" >/dev/null 2>"$SCRATCH/log" || { cat "$SCRATCH/log" >&2 && exit 3; }
    # shellcheck disable=SC2034
    read -r SECONDS_TAKEN peak_kib <"$SCRATCH/time"
    # shellcheck disable=SC2034
    PEAK_MB=$((peak_kib * 1024 / 1000000))
}

# Tab-separated rows to a Markdown table. The first row is the headings.
table() {
    sed 's/\t/ | /g; s/.*/| & |/; 1{p; s/[^|]\+/---/g}'
    echo
}

switchmark doctor | sed -n 's/^ok *\(CPUs\|kernel\) *//p'
echo
