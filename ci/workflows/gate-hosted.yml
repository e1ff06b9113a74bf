# Gates a pull request's BPF object by the work that it does, which a shared runner can count though
# it cannot time it. Copy it to .github/workflows/, put switchmark's repository in place of
# OWNER/switchmark, and set build and object. Set package to the address of one from `make deb`.
# Write it out, since a fork's pull request gets no repository variables.
name: switchmark gate by work

on: [pull_request, merge_group]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: OWNER/switchmark@main
        with:
          build: make bpf
          object: bpf/program.o
          by: work
          margin: 1%
          time-limits: 2m
          package: https://github.com/OWNER/switchmark/releases/latest/download/switchmark.deb
