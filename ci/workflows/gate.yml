# Gates a pull request's sched_switch program against its base. Copy it to .github/workflows/ and
# set BUILD_COMMAND and OBJECT. docs/ci.md says how to set up the runner, and the repository setting
# that must back the condition on forks.
name: switchmark gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

env:
  BUILD_COMMAND: make bpf # run at the root of each side; it must compile the object from source
  OBJECT: bpf/program.o
  SETTINGS: "" # such as ":SAMPLE_RATE=1000"
  TIME_LIMIT: 60s
  RETRY_TIME_LIMIT: 5m

jobs:
  gate:
    # A fork's code runs only when a maintainer adds the label, and only at the commit it then has.
    if: >-
      (github.event.pull_request.head.repo.full_name == github.repository && github.event.action != 'labeled') ||
      (github.event.action == 'labeled' && github.event.label.name == 'run-switchmark')
    runs-on: [self-hosted, linux]
    timeout-minutes: 45
    concurrency:
      group: switchmark-gate-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.sha }} # the pull request merged into that base
          path: head
          persist-credentials: false

      - name: Build both sides and gate
        shell: bash
        run: |
          # One job at a time on this host, builds included, however many runners it has.
          exec 9</run/lock && flock 9
          rm -rf switchmark-result
          for side in base head; do
            # A checked-in object may be stale.
            (cd "$side" && rm -f "$OBJECT" && bash -ec "$BUILD_COMMAND" 9<&-)
          done

          # sudo drops the environment, so settings go as arguments and the summary is added after.
          for limit in "$TIME_LIMIT" "$RETRY_TIME_LIMIT"; do
            status=0
            sudo switchmark gate --base "base/$OBJECT$SETTINGS" --candidate "head/$OBJECT$SETTINGS" \
              --time-limit "$limit" --out switchmark-result --overwrite || status=$?
            [ "$status" -eq 4 ] || break
          done
          if [ -e switchmark-result/result.json ]; then
            switchmark report switchmark-result --format markdown >/dev/null
            switchmark report switchmark-result --format junit -o switchmark-result/junit.xml
            (cd head && switchmark report ../switchmark-result --format github-annotations)
          fi
          case $status in
            0) ;;
            1) echo "::error::The candidate is a regression." ;;
            4) echo "::error::Inconclusive twice: the change is near the margin, or the host is too noisy." ;;
            *) echo "::error::switchmark could not measure; this is no verdict on the change." ;;
          esac
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: switchmark-result
          path: switchmark-result
