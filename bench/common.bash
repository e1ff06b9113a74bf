# shellcheck shell=bash
# What the benchmarks share. Each is run as `bench/NAME BUILD`, as root, and prints what it measured
# beside its target. A missed target is reported, and is no failure.
set -euo pipefail

BUILD=$(realpath "${1:-build}")
PATH=$BUILD:$PATH
OUT=$PWD/results/runs/bench-$(basename "$0")
SCRATCH=$(mktemp -d)
mkdir -p "$OUT"
rm -f "$OUT/summaries"
trap 'rm -rf "$SCRATCH"' EXIT
# shellcheck disable=SC2034
GATE_HEADINGS=$'candidate\tgates\tpass\tregression\tinconclusive\tmedian s\tlongest s'
unset EXPERIMENTAL_BPF_SAMPLE_RATE GITHUB_STEP_SUMMARY

# Usage: measure NAME COMMAND ARGUMENT...
# Leaves the result in OUT/NAME. Quiet, unless it fails.
# With ISOLATED set, it runs in network and mount namespaces of its own, with only loopback up.
measure() {
    local status=0 wrapper=()
    [[ -z ${ISOLATED:-} ]] || wrapper=(unshare --net --mount sh -c 'ip link set lo up && exec "$@"' -)
    "${wrapper[@]}" switchmark "$2" --out "$OUT/$1" --overwrite "${@:3}" >/dev/null 2>"$SCRATCH/log" || status=$?
    [[ $status != [23] ]] || { cat "$SCRATCH/log" >&2 && exit "$status"; }
}

# Usage: ask NAME FILTER
# In the jq filter, s is the result's first scenario and v(NAME) a variant of it. For a scenario,
# judged(NAME) gives that variant's errors, in time and in the judged counters.
ask() {
    jq -r 'def s: .scenarios[0];
        def v($name): s.variants[] | select(.name == $name);
        def scenario($name): .scenarios[] | select(.name == $name);
        def judged($name): . as $s | .variants[] | select(.name == $name) | .error | to_entries[]
            | select(.key | IN("time", $s.judged_counters[]?));
        def places($count): if . == null then "n/a" else . * pow(10; $count) | round / pow(10; $count) end;
        def percent($count): if . == null then null else . * 100 end | places($count);
        def interval($count): if .value then "\(.value | percent($count)) (\(.low | percent($count)) to \(.high | percent($count)))" else "n/a" end;'"$2" "$OUT/$1/result.json"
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

# Usage: gate_once WHAT GATE_ARGUMENT...
# Prints {verdict, seconds}, and adds the gate's first line to OUT/summaries.
gate_once() {
    local began=$EPOCHREALTIME
    measure last gate "${@:2}" </dev/null
    ask last "{verdict: .gate.verdict, seconds: ($EPOCHREALTIME - $began)} | tojson"
    echo "$1: $(ask last '.gate | "\(.verdict): \(.summary)"')" >>"$OUT/summaries"
}

# Usage: gates WHAT COUNT GATE_ARGUMENT...
# Prints a row under GATE_HEADINGS.
gates() {
    local gate
    for ((gate = 0; gate < $2; gate++)); do
        gate_once "$1" "${@:3}"
    done | tally_gates "$1"
}

# Usage: tally_gates WHAT
# Reads {verdict, seconds} for each gate, and prints the row.
tally_gates() {
    jq -s '{gates: length} + (map(.seconds) | sort | {median: .[length / 2 | floor], longest: max})
        + reduce (.[] | .verdict // "failed") as $verdict ({pass: 0, regression: 0, inconclusive: 0}; .[$verdict] += 1)' >"$SCRATCH/gates"
    jq -r --arg what "$1" '[$what, .gates, .pass, .regression, .inconclusive, (.median, .longest | round)] | @tsv' "$SCRATCH/gates"
}

# Usage: gates_target WHAT FILTER COMPARISON LIMIT
# Sets a figure from the last gates against its target, and keeps the line in SCRATCH/targets.
gates_target() {
    target "$1" "$(jq "$2" "$SCRATCH/gates")" "$3" "$4" >>"$SCRATCH/targets"
}

# Usage: libbpf_tools TOOL...
# Unpacks Debian's package, and leaves SCRATCH/TOOL and the object embedded in it, SCRATCH/TOOL.o.
libbpf_tools() {
    local root tool
    root=$(ci/vm/packages "$(dpkg --print-architecture)" tools libbpf-tools)
    for tool in "$@"; do
        cp "$root/usr/sbin/$tool" "$SCRATCH"
        # The identification of a 64-bit ELF file, as far as its machine: 247 is BPF.
        tail -c +"$(($(LC_ALL=C grep -obUaP '\x7fELF[\x00-\x09]{12}\x01\x00\xf7\x00' "$SCRATCH/$tool" | cut -d: -f1) + 1))" \
            "$SCRATCH/$tool" >"$SCRATCH/$tool.o"
    done
}

# Tab-separated rows to a Markdown table. The first row is the headings.
table() {
    sed 's/\t/ | /g; s/.*/| & |/; 1{p; s/[^|]\+/---/g}'
    echo
}

switchmark doctor | sed -n 's/^ok *\(CPUs\|kernel\) *//p'
echo
