# shellcheck shell=bash
# Completion for switchmark. Commands, options, scenarios and variants come from the program itself.

# Usage: _switchmark_listed PROGRAM HEADING ARGUMENT...
# The first words of the indented lines under a heading of its output.
_switchmark_listed() {
    "$1" "${@:3}" 2>/dev/null | sed -n "/^$2:/,/^\$/s/^  \(-., \)\{0,1\}\([a-z-][a-z0-9-]*\).*/\2/p"
}

_switchmark() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]} words=
    case $command,${COMP_WORDS[COMP_CWORD - 1]} in
    export,--format) words='csv perfetto' ;;
    history,--format) words='text markdown json' ;;
    compare,--format) words='text markdown html' ;;
    *,--format) words='text markdown html latex csv junit bencher bencher-v1 github-benchmark github-annotations' ;;
    *,--counters) words='auto hardware software none' ;;
    *,--passes) words='cost accuracy slowdown measures work histogram' ;;
    *,--recommend-by) words='all time' ;;
    *,--by) words='time work replay' ;;
    *,--scenario) words=$(_switchmark_listed "$program" Scenarios list) ;;
    *,--table) words='rounds summary processes cgroups programs' ;;
    *,--observe | observe,observe) words='unclaimed frequency rstat' ;;
    *,--variant | *,--base | *,--candidate | explain,explain) words=$(_switchmark_listed "$program" Variants list) ;;
    *,--out | *,-o | *,--output | *,--object | *,--layout | *,--timeline | *,--agents | *-cmd | *,--cgroup | *,--) ;;
    run,* | gate,* | record,* | list,*) words=$(_switchmark_listed "$program" Scenarios list) ;;
    esac
    if ((COMP_CWORD == 1)); then
        words="$(_switchmark_listed "$program" Commands --help) --help --version"
    elif [[ $current == -* ]]; then
        words=$(_switchmark_listed "$program" Options "$command" --help)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _switchmark switchmark
