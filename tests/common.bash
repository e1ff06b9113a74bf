# shellcheck shell=bash
# What all the tests of the built program share.

bats_require_minimum_version 1.5.0
PROJECT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${BUILD:-$PROJECT/build}
export PROJECT BUILD SAMPLES=$PROJECT/tests/samples OBJECTS=$BUILD/tests
PATH=$BUILD:$BUILD/tests:$PATH
unset GITHUB_ACTIONS GITHUB_WORKSPACE GITHUB_STEP_SUMMARY EXPERIMENTAL_BPF_SAMPLE_RATE SUDO_UID SUDO_GID MAKEFLAGS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Usage: holds FILTER [FILE]
# The jq filter must be true of the result. In it, s is the first scenario, v(NAME) a variant,
# p(NAME) a program of a variant, c(NAME) a check, and every(NAME) that check in each mode.
# Missing data makes it fail.
holds() {
    # In jq, null is less than any number, but multiplying it is an error.
    local filter
    filter=$(sed -E 's/ ([<>]=?) / * 1 \1 1 * /g' <<<"$1")
    # shellcheck disable=SC2016
    local words='def s: .scenarios[0];
        def named($name): first(.[] | select(.name == $name)) // error("nothing is named \($name)");
        def v($name): s.variants | named($name);
        def p($name): .programs | named($name);
        def c($name): .gate.checks | named($name);
        def every($name): .gate.checks[] | select(.name == $name);
        def all(items; test): [items | test] | length > 0 and all;
        def near($expected; $part): . != null and (. - $expected | fabs) <= $part * $expected;
        # wait4 lacks the end of the last slice of a task, where a busy host may pause an emulated CPU.
        def pause_ns: if .host.virtualisation == "emulated" and s.truth.cross_check == "wait4" then 1e8 else 0 end;
        def agrees: pause_ns as $pause | s.truth
            | .cpu_ns > .cross_check_ns * 0.995 and .cpu_ns - $pause <= .cross_check_ns * 1.005;
        def warned($text): any(.warnings[]; contains($text));'
    jq -e "$words [$filter] | length > 0 and all" "${2:-out/result.json}" >/dev/null && return
    echo "false of ${2:-out/result.json}: $1"
    jq -c '.warnings?, .gate?.summary, (.scenarios[]? | .truth, .observers, (.variants[] | [.name, .cost.ns_per_call.value,
        (.error // {} | map_values({coverage, wape, share} | map_values(.value)))]))' "${2:-out/result.json}"
    return 1
}

# Usage: refuses STATUS TEXT ARGUMENT...
refuses() {
    local status=0
    switchmark "${@:3}" >refused.out 2>refused.err || status=$?
    [[ $status == "$1" && $(<refused.err) == *"$2"* ]] && return
    echo "switchmark ${*:3}: expected exit $1 and \"$2\"; got exit $status and: $(<refused.err)"
    return 1
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed here"
}

# A guest has no Python, so a test that runs there makes this its last check.
matches_schema() {
    [[ -z ${IN_DISPOSABLE_VM:-} ]] || skip "the schema was not checked, since a guest has no Python"
    /usr/bin/python3 -m jsonschema -i "$1" "$PROJECT/docs/result.schema.json"
}
