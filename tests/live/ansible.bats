#!/usr/bin/env bats
# The playbook, on an inventory whose hosts are all this one.
# shellcheck disable=SC2016

load live

# bats test_tags=slow
@test "the playbook keeps the results of the hosts that work, runs history, and fails for the one that does not" {
    needs ansible-playbook
    cat >hosts.yml <<'END'
all:
  vars: {ansible_connection: local, ansible_become: false, ansible_python_interpreter: /usr/bin/python3}
  hosts:
    good:
    bad: {broken: [--counters, unknown]}
END
    cat >settings.yml <<END
{build: $BUILD, store: $PWD/store, site: $PWD/site, revision: 7,
 arguments: "{{ ['pingpong', '--rates', 0, '--passes', 'accuracy', '--rounds', 1, '--duration', '100ms'] + broken | default([]) }}"}
END
    run -2 env HOME="$PWD" TMPDIR="$PWD" LC_ALL=C.UTF-8 ansible-playbook -i hosts.yml "$PROJECT/ci/ansible/fleet.yml" -e @settings.yml </dev/null
    [[ $output == *"TOO EARLY: 1 host"* && ! -e store/bad && -e site/index.html ]]
    holds '.complete, .label == "good", .revision == "7"' store/good/*/result.json
    [[ -z $(find . -maxdepth 1 -name 'switchmark.*') ]]
}
