# shellcheck shell=bash
# What the tests of agents share.

# shellcheck source=tests/live/live.bash
source "$BATS_TEST_DIRNAME/live.bash"

# Usage: scenario AGENT...
# Each agent is the inside of a YAML map. WORKLOADS replaces a hog and one that mostly sleeps.
scenario() {
    local usual='{run: [switchmark-load, hog]}, {run: [switchmark-load, duty, "300", "1000"]}'
    {
        echo 'agents:'
        printf '  - {%s}\n' "$@"
        echo "workloads: [${WORKLOADS:-$usual}]"
    } >agents.yaml
}

seconds='name: cpu_seconds_total, label: id, unit: s'

# Usage: exporter NAME [TRAITS [METRICS [MORE]]]
# tests/live/exporter.py has the traits. URL replaces its address.
exporter() {
    local usual='http://user:hunter2pass@127.0.0.1:{port}/?token=t0ken'
    echo "name: $1, run: [/usr/bin/python3, $BATS_TEST_DIRNAME/exporter.py, '{port}', ${2:-plain}], ${4:+$4,}
        metrics: {url: '${URL:-$usual}', ${3:-$seconds}}"
}

needs_exporter() {
    needs curl
    needs /usr/bin/python3
    needs_cgroup_v2
}

# Usage: fails TEXT AGENT
fails() {
    scenario "$2"
    refuses 3 "$1" run agents.yaml --passes accuracy,cost --rounds 1 --blocks 1 --duration 100ms --interval 100ms --out out --overwrite
}
