# Gates a pull request's BPF object by the work that it does, which a shared runner can count though
# it cannot time it. Copy it to .github/workflows/, set BUILD_COMMAND and OBJECT, and set the
# repository variable SWITCHMARK_DEB to the address of a package from `make deb`.
name: switchmark gate by work

on: pull_request

permissions:
  contents: read

env:
  BUILD_COMMAND: make bpf # run at the root of each side; it must compile the object from source
  OBJECT: bpf/program.o
  SETTINGS: "" # such as ":SAMPLE_RATE=1000"
  SCENARIO: gate # or a file, such as head/switchmark.yaml
  MARGIN: 1%

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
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

      - name: Install switchmark
        env:
          PACKAGE: ${{ vars.SWITCHMARK_DEB }}
        run: |
          curl --fail --location --output switchmark.deb "${PACKAGE:?set the repository variable SWITCHMARK_DEB}"
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends ./switchmark.deb clang libbpf-dev

      - name: Build both sides and gate
        shell: bash
        run: |
          for side in base head; do
            # A checked-in object may be stale.
            (cd "$side" && rm -f "$OBJECT" && bash -ec "$BUILD_COMMAND")
          done

          # sudo drops the environment, so the summary and the annotations are added after.
          status=0
          sudo switchmark gate "$SCENARIO" --by work --margin "$MARGIN" --out switchmark-result \
            --base "base/$OBJECT$SETTINGS" --candidate "head/$OBJECT$SETTINGS" || status=$?
          if [ -e switchmark-result/result.json ]; then
            switchmark report switchmark-result --format markdown >/dev/null
            (cd head && switchmark report ../switchmark-result --format github-annotations)
          fi
          case $status in
            0) ;;
            1) echo "::error::The candidate does more work than its base, or is otherwise a regression." ;;
            4) echo "::error::Inconclusive: the summary says what was not counted." ;;
            *) echo "::error::switchmark could not count; this is no verdict on the change." ;;
          esac
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: switchmark-result
          path: switchmark-result
