#!/usr/bin/env bats
# Help, and bad input, which needs no privilege to be refused.
# The filters are jq's, and their $ is not the shell's.
# shellcheck disable=SC2016

load ../common

@test "every command has help with examples, is in the manual, and completes" {
    # shellcheck source=packaging/completion.bash
    source "$PROJECT/packaging/completion.bash"
    COMP_WORDS=(switchmark '') COMP_CWORD=1
    _switchmark
    commands=("${COMPREPLY[@]}")
    ((${#commands[@]} == 16))
    manual=$(sed 's/\\-/-/g' "$PROJECT/packaging/switchmark.1")
    for command in "${commands[@]:0:14}"; do
        [[ $(switchmark "$command" --help) == *"Examples:"*"switchmark $command"* && $manual == *".SS $command"* ]]
        COMP_WORDS=(switchmark "$command" --) COMP_CWORD=2
        _switchmark
        for option in "${COMPREPLY[@]}"; do
            [[ $manual == *"$option"* ]] || { echo "the manual lacks $option" && false; }
        done
    done
    COMP_WORDS=(switchmark run pin) COMP_CWORD=2
    _switchmark
    [[ ${COMPREPLY[*]} == "pingpong pinned" ]]
}

@test "bad arguments get one line with the cause, and nothing is written" {
    while IFS='|' read -r cause arguments; do
        read -ra words <<<"$arguments"
        refuses 2 "$cause" "${words[@]}"
        [[ $(wc -l <refused.err) == 1 && ! -s refused.out && ! -e results ]]
    done <<'END'
did you mean "run"|rnu
did you mean "quick"|run quik
did you mean "variant"|run --varient probe
did you mean "exact"|run --variant exakt
is negative|run --rates 0,-5
needs a value|run --rounds
has no unit|run --duration 5
not found|run -- no-such-program
No such file|run missing.yaml
give --duration|run --system
not a cgroup|run --cgroup /no/such/group --duration 1s
go together|gate --base probe
do not apply to --base|gate --base probe --candidate probe --variant exact
neither side has a sample rate|gate --base probe --candidate probe --rates 1000
would mean 200%|gate --base probe --candidate probe --memory-margin 2
name a file|generate -o -
nothing to check|gate pingpong
would mean 500%|gate --base probe --candidate probe --margin 5
--error-margin: |gate --base probe --candidate probe --error-margin lots
needs -o FILE|record pingpong
unknown format|report x --format pdf
unknown observer|observe weather
usage: switchmark compare|compare one
END
    EXPERIMENTAL_BPF_SAMPLE_RATE=ten refuses 2 EXPERIMENTAL_BPF_SAMPLE_RATE run
}

@test "a bad object is told apart by its fault" {
    head -c 2000 "$OBJECTS/exporter.o" >cut.o
    echo text >text.o
    cp /bin/true native.o
    refuses 2 "not an ELF file" run --variant text.o
    refuses 2 "not a BPF object" run --variant native.o
    refuses 2 truncated run --variant cut.o
    refuses 2 "other byte order" run --variant "$OBJECTS/big_endian.o"
    refuses 2 'no program "absent" (it has typed, raw, classic)' run --variant "$OBJECTS/several.o:program=absent"
    refuses 2 "no program that can be attached; on_packet: it needs a target: a network device" run --variant "$OBJECTS/hooks.o:program=on_packet"
    refuses 2 'no variable "RATE"' run --variant "$OBJECTS/exporter.o:RATE=1"
    refuses 2 'no variable "SAMPLE_RATE"' run --object "$OBJECTS/several.o:program=raw" --rates 0,1
    refuses 2 "not a value that" run --variant "$OBJECTS/exporter.o:SPIN=2147483648"
    refuses 2 'no variable "settings.speed"' run --variant "$BUILD/bpf/variants/sampled.o:settings.speed=1"
}

@test "a budget that names no measured variant never passes" {
    printf 'variants: [probe]\nworkloads: [{run: [sleep, "1"]}]\nbudgets:\n  - {variant: exact, metric: share, max: 1}\n' >my.yaml
    refuses 2 "my.yaml:4: the budget names exact, which is not among the variants measured" gate my.yaml
}

@test "a scenario that is scored both alone and side by side is refused" {
    printf 'workloads: [{run: [sleep, "1"]}]\nisolate: true\nside_by_side: true\n' >my.yaml
    refuses 2 'my.yaml:3: side_by_side: contradicts "isolate"' run my.yaml --variant no-such-variant
}

@test "a scenario file past the size limit is refused" {
    head -c 300000 /dev/zero | tr '\0' '#' >large.yaml
    refuses 2 "larger than the limit of 256 KiB" run large.yaml
}

@test "installed files run with the checkout out of sight, and uninstall removes them all" {
    [[ $BUILD != */sanitize ]] || skip "a sanitizer build is not packaged"
    make -s -C "$PROJECT" install BUILD="$BUILD" DESTDIR="$PWD/stage" PREFIX=/opt/sm
    [[ $(env -i stage/opt/sm/bin/switchmark list mixed) == "$(<"$PROJECT/scenarios/mixed.yaml")" ]]
    [[ $(env -i stage/opt/sm/bin/switchmark doctor 2>&1 || true) == *"ok    switchmark-load"* ]]
    # The drop-in's source builds from what was installed alone.
    clang -target bpf -mcpu=v3 -O2 -g -Istage/opt/sm/include -idirafter "/usr/include/$(gcc -print-multiarch)" \
        -c stage/opt/sm/share/switchmark/kepler.bpf.c -o rebuilt.o
    [[ -s stage/opt/sm/share/switchmark/kepler.bpf.o && -s stage/opt/sm/share/doc/switchmark/LICENSE ]]
    make -s -C "$PROJECT" uninstall DESTDIR="$PWD/stage" PREFIX=/opt/sm
    [[ -z $(find stage -type f) ]]
}

@test "the package depends on libraries, and on no compiler" {
    [[ $BUILD != */sanitize ]] || skip "a sanitizer build is not packaged"
    make -s -C "$PROJECT" deb BUILD="$BUILD"
    depends=$(dpkg-deb -f "$BUILD"/switchmark_*.deb Depends)
    [[ $depends == *libbpf1* && $depends != *clang* && $depends != *bpftool* ]]
    [[ $(dpkg-deb -c "$BUILD"/switchmark_*.deb) == *usr/share/man/man1/switchmark.1.gz* ]]
    [[ $(dpkg-deb -c "$BUILD"/switchmark_*.deb | grep -c 'switchmark/adaptive.h\|kepler.bpf.o\|porting.md\|/copyright') == 4 ]]
}

@test "the layering check refuses an include that reaches up, and a cycle within a layer" {
    mkdir -p tree/{measure,observe,timeline}
    echo '#include "observe/observer.h"' >tree/measure/pass.c
    "$PROJECT/ci/layers" tree
    echo '#include "measure/session.h"' >tree/observe/observer.c
    run -1 "$PROJECT/ci/layers" tree
    [[ $output == *"form a cycle"* ]]
    echo '#include "timeline/recorder.h"' >tree/observe/observer.c
    run -1 "$PROJECT/ci/layers" tree
    [[ $output == *"observe/observer.c reaches up to timeline"* ]]
}

@test "a test's filter fails on missing data" {
    echo '{"scenarios": [{"variants": [{"name": "probe", "cost": 1}], "rounds": []}]}' >result.json
    holds 'v("probe").cost < 2' result.json
    for filter in 'v("probe").error < 0.001' '1 > v("probe").error' 'v("probe", "exact").cost == 1' 'all(s.rounds[]; true)'; do
        run -1 holds "$filter" result.json
    done
}

@test "no change of one byte in an object's tables crashes the harness" {
    /usr/bin/python3 - "$OBJECTS/tail_calls.o" <<'END'
import random, struct, sys
image = open(sys.argv[1], "rb").read()
table, = struct.unpack_from("<Q", image, 40)
random.seed(1)
# The symbol table's header is the last, and libbpf trusts its fields.
places = list(range(len(image) - 64, len(image) - 16, 2)) + random.sample(range(table, len(image)), 60)
for number, place in enumerate(places):
    open(f"damaged{number}.o", "wb").write(image[:place] + bytes([image[place] ^ 0xFF]) + image[place + 1:])
END
    for object in damaged*.o; do
        # One that is still whole gets as far as the second fault.
        refuses 2 "" run --variant "$object" --variant no-such-variant
    done
}

@test "maps that do not fit the objects are refused by name" {
    while IFS='|' read -r cause maps; do
        printf 'workloads: [{run: [sleep, "1"]}]\nmaps:\n  %s\n' "$maps" >my.yaml
        refuses 2 "$cause" run my.yaml --variant "$OBJECTS/stateful.o" --variant "$OBJECTS/tail_calls.o"
        refuses 2 "$cause" gate my.yaml --base "$OBJECTS/stateful.o" --candidate "$OBJECTS/tail_calls.o"
    done <<'END'
my.yaml:3: maps: no object measured has a map "sean"|sean: {max_entries: 8}
has a program "fourth_stage"|later_stages: {entries: [{key: 0, program: fourth_stage}]}
value: it has no member "needed"|orders: {entries: [{key: 7, value: {needed: 1}}]}
not a value that member "unused" can hold|orders: {entries: [{key: 7, value: {unused: 70000}}]}
a table of tail calls takes "program"|later_stages: {entries: [{key: 0, value: 1}]}
an entry needs "key"|orders: {entries: [{value: 1}]}
did you mean "max_entries"|seen: {max_entrys: 8}
END
}

@test "an agent that is badly described is refused with its line" {
    local agent cause metrics='name: m, label: pid, unit: s'
    while IFS='|' read -r agent cause; do
        printf 'workloads: [{run: [sleep, "1"]}]\nagents: [{%s}]\n' "$agent" >bad.yaml
        refuses 2 "$cause" run bad.yaml
        grep -q "bad.yaml:2" refused.err
    done <<END
name: a|one of "run", "pid" and "cgroup"
name: a, run: [sleep], pid: 1|one of "run", "pid" and "cgroup"
name: "a:b", run: [sleep]|is not a name
name: a, run: [no-such-program]|not found
name: a, pid: 1, env: {A: b}|goes with "run"
name: a, run: [sleep]}, {name: A, pid: 1|already an agent
name: a, pid: 1, metrics: {url: "file:///etc/passwd", $metrics}|expected an address
name: a, pid: 1, metrics: {url: "http://127.0.0.1:{port}/", $metrics}|is not given it
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", name: m}|needs "url", "name", "label" and "unit"
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, type: histogram}|unknown value
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, token_file: absent}|No such file
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, token_file: bad.yaml}|must hold a token
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, ca_file: bad.yaml}|begins https://
name: a, pid: 1, metrics: {url: "https://127.0.0.1/", $metrics, ca_file: bad.yaml}|no certificate
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, match: {id: {regex: "("}}}|no POSIX
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, match: {id: {regex: '\d+'}}}|write [0-9]
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, match: {id: {nor: a}}}|did you mean "not"
name: a, pid: 1, metrics: {url: "http://127.0.0.1/", $metrics, match: {id!: a}}|LABEL: {not: value}
END
}

@test "a container needs a plain name of its own" {
    local container cause
    while IFS='|' read -r container cause; do
        printf 'workloads:\n  - {run: [sleep, "1"], container: web}\n  - {run: [sleep, "1"], container: %s}\n' "$container" >bad.yaml
        refuses 2 "$cause" run bad.yaml
        grep -q "bad.yaml:3" refused.err
    done <<END
web|already the container web
../up|is not a name
workload-1|for plain workloads
{runtime: crun}|needs "name"
{name: db, runtime: gvisor}|unknown value
END
}

@test "what cannot be done with an agent is refused" {
    echo 'agents: [{name: mine, run: [sleep, "9"]}]' >agents.yaml
    refuses 2 "no agent is described" run --variant agent:mine
    refuses 2 'did you mean "mine"' run --agents agents.yaml --variant agent:mime
    refuses 2 "has no {rate}" run --agents agents.yaml --variant agent:mine:5
    refuses 2 "no work pass" run --agents agents.yaml --passes work
    refuses 2 "cannot be counted" gate --by work --base-cmd "sleep 9" --candidate-cmd "sleep 9"
    refuses 2 "no shell runs it" gate --base-cmd "sleep 9 | cat" --candidate-cmd "sleep 9"
    printf '%s\n' 'workloads: [{run: [sleep, "1"]}]' 'budgets: [{variant: "agent:mine", metric: cpu_fraction, max: 1%}]' >>agents.yaml
    refuses 2 "a gate of their own" gate agents.yaml --base probe --candidate exact
    refuses 2 "go together" gate --base-cmd "sleep 9"
    refuses 2 "give one" stat --id 1 --pid 1
}
