# Times a pull request's BPF object against its base, on a runner of your own. Copy it to
# .github/workflows/, put switchmark's repository in place of OWNER/switchmark, and set build and
# object. Make "verdict" the required check. docs/ci.md says how to set up the runner, and the
# repository setting that must back the condition on forks.
name: switchmark gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  merge_group:

permissions:
  contents: read

jobs:
  gate:
    # A fork's code runs only when a maintainer adds the label, and only at the commit it then has.
    # Only a maintainer can put one in the merge queue.
    if: >-
      github.event_name == 'merge_group' ||
      github.event.pull_request.head.repo.full_name == github.repository ||
      (github.event.action == 'labeled' && github.event.label.name == 'run-switchmark')
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    concurrency:
      group: switchmark-gate-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    steps:
      - uses: OWNER/switchmark@main
        with:
          build: make bpf
          object: bpf/program.o

  # GitHub counts a job that was skipped as a success.
  verdict:
    needs: gate
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    steps:
      - name: Fail unless the gate ran and passed
        env:
          RESULT: ${{ needs.gate.result }}
        run: |
          case $RESULT in
            success) exit 0 ;;
            skipped) echo "::error::Not measured: a maintainer must add the label run-switchmark." ;;
            *) echo "::error::The gate did not pass." ;;
          esac
          exit 1
