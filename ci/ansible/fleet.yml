# Measures each host of an inventory, keeps the results here, and looks for steps in them.
#
#     make static
#     ansible-playbook -i hosts.ini ci/ansible/fleet.yml -e store=$HOME/results -e site=$HOME/site
#
# The hosts need Python and sudo, and nothing else. It fails if a host does, or if history raises an alarm.
# With --limit, name localhost too.
- name: Measure each host
  hosts: all
  gather_facts: false
  become: true
  # Ansible would end the playbook once every host had failed. The last task fails for them instead.
  ignore_errors: true
  ignore_unreachable: true
  vars:
    build: "{{ playbook_dir }}/../../build/static"
    arguments: [mixed, churn, --rates, "0,100", --variant, adaptive]
    time_limit_s: 3600
  tasks:
    - name: Say where the results are kept
      ansible.builtin.assert:
        that: store is defined and store is abs and (site | default('/')) is abs
        fail_msg: Give -e store=FOLDER, and if you wish -e site=FOLDER, as absolute paths.
        quiet: true
      ignore_errors: false

    - name: Make a folder for this run
      ansible.builtin.tempfile:
        state: directory
        prefix: switchmark.
      register: scratch

    - name: Leave a host that is down
      ansible.builtin.meta: end_host
      when: scratch.path is undefined

    # Under sudo the workloads run as the user who logged in, and so must reach the programs.
    - name: Open that folder to all
      ansible.builtin.file:
        path: "{{ scratch.path }}"
        mode: "0755"

    - name: Copy the static build
      ansible.builtin.copy:
        src: "{{ build }}/{{ item }}"
        dest: "{{ scratch.path }}/"
        mode: "0755"
      loop: [switchmark, switchmark-load]

    - name: Run the scenarios
      ansible.builtin.command:
        argv: >-
          {{ ['timeout', time_limit_s | string, scratch.path ~ '/switchmark', 'run', '--label', inventory_hostname, '--out', 'out']
             + (['--revision', revision | string] if revision is defined else []) + arguments | map('string') | list }}
        chdir: "{{ scratch.path }}"
      changed_when: true
      register: measuring

    # An unfinished result is kept too. Its name is new, so nothing in the store is replaced.
    - name: Fetch the result
      ansible.builtin.fetch:
        src: "{{ scratch.path }}/out/result.json"
        dest: "{{ store }}/{{ inventory_hostname }}/{{ now(utc=true, fmt='%Y%m%d-%H%M%S') }}/result.json"
        flat: true
        fail_on_missing: false

    - name: Remove that folder
      ansible.builtin.file:
        path: "{{ scratch.path }}"
        state: absent

- name: Look for steps
  hosts: localhost
  gather_facts: false
  vars:
    build: "{{ playbook_dir }}/../../build/static"
  tasks:
    - name: Run history
      ansible.builtin.command:
        argv: "{{ [build ~ '/switchmark', 'history', store] + (['--out', site] if site is defined else []) }}"
      register: history
      changed_when: site is defined
      failed_when: false

    - name: Show its verdict
      ansible.builtin.debug:
        msg: "{{ history.stdout_lines + history.stderr_lines }}"

    - name: Fail for an alarm, or for a host that was not measured
      vars:
        tried: "{{ groups.all | map('extract', hostvars) | selectattr('scratch', 'defined') | list }}"
        measured: "{{ tried | selectattr('measuring.rc', 'defined') | selectattr('measuring.rc', 'eq', 0) | map(attribute='inventory_hostname') | list }}"
        missed: "{{ tried | map(attribute='inventory_hostname') | difference(measured) }}"
      ansible.builtin.fail:
        msg: "history exited with {{ history.rc }}; not measured: {{ missed | sort | join(', ') or 'none' }}"
      when: history.rc != 0 or missed | length > 0
