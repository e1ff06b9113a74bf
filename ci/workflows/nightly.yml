# Measures each host every night, keeps the results on a branch, publishes a site, and fails on a
# step for the worse or a host that has stopped. Copy it to .github/workflows/ and set the repository
# variable SWITCHMARK_HOSTS to your runners' labels, as in ["metal-1", "metal-2"]. Set
# SWITCHMARK_PACKAGE to the address of a package from `make deb`, and Pages to be built by Actions.
# To sweep a real agent too, set SWITCHMARK_AGENTS to the path, on those hosts, of a file such as
# examples/kepler.yaml. Its commands run as root.
name: switchmark nightly

on:
  schedule:
    - cron: "17 2 * * *" # sweep
    - cron: "17 6 * * *" # watch
  workflow_dispatch:
    inputs:
      job:
        type: choice
        options: [sweep, watch]

permissions:
  contents: read

env:
  SCENARIOS: mixed build churn
  RATES: 0,10,100,1000
  OPTIONS: --variant exact --variant adaptive
  AGENT_OPTIONS: --passes cost,accuracy --duration 9s
  BRANCH: switchmark-results

jobs:
  sweep:
    if: ${{ github.event.schedule == '17 2 * * *' || inputs.job == 'sweep' }}
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        host: ${{ fromJSON(vars.SWITCHMARK_HOSTS) }}
    runs-on: [self-hosted, "${{ matrix.host }}"]
    timeout-minutes: 90
    concurrency:
      group: switchmark-nightly-${{ matrix.host }}
      cancel-in-progress: false
    env:
      HOST: ${{ matrix.host }}
    steps:
      - name: Sweep the rates
        shell: bash
        run: |
          # One job at a time on this host, however many runners it has.
          exec 9</run/lock && flock 9
          rm -rf tonight
          read -ra words <<<"$SCENARIOS $OPTIONS"
          # sudo drops the environment, EXPERIMENTAL_BPF_SAMPLE_RATE too, so rates go as an argument.
          sudo -n "$(command -v switchmark)" run "${words[@]}" --rates "$RATES" --label "$HOST" \
            --revision "$GITHUB_SHA" --out "tonight/$HOST/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
      - name: Sweep the rates of a real agent
        if: ${{ vars.SWITCHMARK_AGENTS }}
        shell: bash
        env:
          AGENTS: ${{ vars.SWITCHMARK_AGENTS }}
        run: |
          exec 9</run/lock && flock 9
          read -ra words <<<"$SCENARIOS $AGENT_OPTIONS"
          sudo -n "$(command -v switchmark)" run "${words[@]}" --agents "$AGENTS" --rates "$RATES" --label "$HOST agents" \
            --revision "$GITHUB_SHA" --out "tonight/$HOST-agents/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
      # Each host keeps its own results, so one that is down holds up no other.
      - uses: actions/checkout@v7
        if: ${{ !cancelled() }}
        with:
          path: store
          sparse-checkout: .github
      - name: Keep the results on their branch
        if: ${{ !cancelled() }}
        shell: bash
        working-directory: store
        run: |
          export GIT_INDEX_FILE=$PWD/.git/results-index
          export GIT_AUTHOR_NAME=switchmark GIT_AUTHOR_EMAIL=switchmark@localhost
          export GIT_COMMITTER_NAME=switchmark GIT_COMMITTER_EMAIL=switchmark@localhost
          for try in 1 2 3 4 5 6 7 8 9; do
            parent=()
            git read-tree --empty
            if git fetch --quiet --depth 1 --filter=blob:none origin "$BRANCH"; then
              parent=(-p FETCH_HEAD)
              git read-tree FETCH_HEAD
            fi
            for file in ../tonight/*/*/result.json; do
              git update-index --add --cacheinfo 100644 "$(git hash-object -w "$file")" "${file#../tonight/}"
            done
            commit=$(git commit-tree "${parent[@]}" -m "Add the results of $HOST" "$(git write-tree --missing-ok)")
            git push --quiet origin "$commit:refs/heads/$BRANCH" && exit 0
            # Another host pushed first.
            sleep $((RANDOM % (3 * try)))
          done
          exit 1

  # A job for a host that is down waits a day, so this one has a time of its own, and needs no other.
  watch:
    if: ${{ github.event.schedule == '17 6 * * *' || inputs.job == 'watch' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - name: Install switchmark
        env:
          PACKAGE: ${{ vars.SWITCHMARK_PACKAGE }}
        run: |
          curl --fail --location --output switchmark.deb "${PACKAGE:?set the variable SWITCHMARK_PACKAGE}"
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends ./switchmark.deb gnuplot-nox
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.BRANCH }}
          path: results
          persist-credentials: false
      - name: Look for steps
        shell: bash
        run: switchmark history results --format markdown --out site
      - uses: actions/upload-pages-artifact@v5
        id: site
        if: ${{ !cancelled() && hashFiles('site/index.html') }}
        with:
          path: site
      - uses: actions/deploy-pages@v5
        if: ${{ !cancelled() && steps.site.outcome == 'success' }}
