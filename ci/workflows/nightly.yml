# Sweeps sample rates on each host every night, and puts the hosts on one page. Copy it to
# .github/workflows/ and set the repository variable SWITCHMARK_HOSTS to your runners' labels,
# as in ["metal-1", "metal-2"]. To sweep a real agent too, set SWITCHMARK_AGENTS to the path, on
# those hosts, of a file such as examples/kepler.yaml. Its commands run as root.
name: switchmark nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SCENARIOS: mixed build churn
  RATES: 0,10,100,1000
  OPTIONS: --variant exact --variant adaptive
  AGENT_OPTIONS: --passes cost,accuracy --duration 9s

jobs:
  sweep:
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
          rm -rf switchmark-result switchmark-agents
          read -ra words <<<"$SCENARIOS $OPTIONS"
          # sudo drops the environment, EXPERIMENTAL_BPF_SAMPLE_RATE too, so rates go as an argument.
          sudo -n "$(command -v switchmark)" run "${words[@]}" --rates "$RATES" --label "$HOST" --out switchmark-result
      - name: Sweep the rates of a real agent
        if: ${{ vars.SWITCHMARK_AGENTS }}
        shell: bash
        env:
          AGENTS: ${{ vars.SWITCHMARK_AGENTS }}
        run: |
          exec 9</run/lock && flock 9
          read -ra words <<<"$SCENARIOS $AGENT_OPTIONS"
          sudo -n "$(command -v switchmark)" run "${words[@]}" --agents "$AGENTS" --rates "$RATES" --label "$HOST agents" --out switchmark-agents
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: result-${{ matrix.host }}
          path: switchmark-result/result.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && vars.SWITCHMARK_AGENTS }}
        with:
          name: result-${{ matrix.host }}-agents
          path: switchmark-agents/result.json

  report:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    timeout-minutes: 90
    steps:
      - name: Clear earlier results
        shell: bash
        run: rm -rf hosts
      - uses: actions/download-artifact@v4
        with:
          pattern: result-*
          path: hosts
      - name: Put the hosts on one page
        shell: bash
        run: |
          exec 9</run/lock && flock 9
          switchmark report hosts/*/result.json --format html -o nightly.html
          switchmark report hosts/*/result.json --format markdown >/dev/null
      - uses: actions/upload-artifact@v4
        with:
          name: nightly-report
          path: nightly.html
