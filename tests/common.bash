# shellcheck shell=bash
# What all the tests of the built program share.

bats_require_minimum_version 1.5.0
PROJECT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${BUILD:-$PROJECT/build}
export PROJECT BUILD SAMPLES=$PROJECT/tests/samples OBJECTS=$BUILD/tests
PATH=$BUILD:$BUILD/tests:$PATH
unset GITHUB_STEP_SUMMARY EXPERIMENTAL_BPF_SAMPLE_RATE SUDO_UID SUDO_GID MAKEFLAGS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# Usage: holds FILTER [FILE]
# The jq filter must be true of the result. In it, s is the first scenario and v(NAME) a variant.
holds() {
    # shellcheck disable=SC2016
    local words='def s: .scenarios[0];
        def v($name): s.variants[] | select(.name == $name);
        def near($expected; $part): . != null and (. - $expected | fabs) <= $part * $expected;
        def agrees: s.truth | .cpu_ns / .cross_check_ns | near(1; 0.005);
        def warned($text): any(.warnings[]; contains($text));'
    jq -e "$words [$1] | length > 0 and all" "${2:-out/result.json}" >/dev/null && return
    echo "false of ${2:-out/result.json}: $1"
    jq -c '.warnings?, (.scenarios[]? | .truth, .observers, (.variants[] | [.name, .cost.ns_per_call.value,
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

matches_schema() {
    /usr/bin/python3 -m jsonschema -i "$1" "$PROJECT/docs/result.schema.json"
}
