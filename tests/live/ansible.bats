#!/usr/bin/env bats
# The playbook, on an inventory whose hosts are all this one.
# shellcheck disable=SC2016

load live

# bats test_tags=slow
@test "the playbook keeps the results of the hosts that work, runs history, and fails for those that do not" {
    needs ansible-playbook
    cat >hosts.yml <<'END'
all:
  vars: {ansible_connection: local, ansible_become: false, ansible_python_interpreter: /usr/bin/python3}
  hosts:
    good:
    bad: {broken: [--counters, unknown]}
    down: {ansible_remote_tmp: /proc/nowhere}
END
    cat >settings.yml <<END
{build: $BUILD, store: $PWD/store, site: $PWD/site, revision: 7,
 arguments: "{{ ['pingpong', '--rates', 0, '--passes', 'accuracy', '--rounds', 1, '--duration', '100ms'] + broken | default([]) }}"}
END
    playbook=(env HOME="$PWD" TMPDIR="$PWD" LC_ALL=C.UTF-8 ansible-playbook -i hosts.yml "$PROJECT/ci/ansible/fleet.yml" -e @settings.yml)
    run -2 "${playbook[@]}" </dev/null
    [[ $output == *"TOO EARLY: 1 host"*"not measured: bad, down"* && ! -e store/bad && -e site/index.html ]]
    holds '.complete, .label == "good", .revision == "7"' store/good/*/result.json
    [[ -z $(find . -maxdepth 1 -name 'switchmark.*') ]]

    run -2 "${playbook[@]}" --limit down,localhost </dev/null
    [[ $output == *"TOO EARLY: 1 host"*"not measured: down"* ]]
}
