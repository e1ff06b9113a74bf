# Gates a pull request's BPF object by the work that it does, which a shared runner can count though
# it cannot time it. Copy it to .github/workflows/, put switchmark's repository in place of
# OWNER/switchmark, and set build and object. Set the repository variable SWITCHMARK_DEB to the
# address of a package from `make deb`.
name: switchmark gate by work

on: pull_request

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
          time-limits: 20s
          package: ${{ vars.SWITCHMARK_DEB }}
