name: switchmark gate
description: Builds a pull request's BPF object as it was and as it would become, and fails on a regression.

inputs:
  build:
    description: Run at the root of each side. It must compile the object from source.
    required: true
  object:
    description: The path of the compiled object, from that root.
    required: true
  settings:
    description: Added to that path, such as ":SAMPLE_RATE=1000".
    default: ""
  by:
    description: time, which needs a quiet host of your own; work, which any runner can count; or replay, which needs no root.
    default: time
  margin:
    description: How much dearer the candidate may be.
    default: 5%
  rates:
    description: The sample rates to gate at, such as "0,100". By default 0 and 1000, if the object has one.
    default: ""
  accept:
    description: What may go unmeasured or be lost, by the names that the verdict gives, with commas between.
    default: ""
  scenario:
    description: A shipped scenario, or a file such as head/switchmark.yaml.
    default: gate
  timeline:
    description: For replay, a recording such as head/host.timeline. By default a synthetic host is used.
    default: ""
  time-limits:
    description: One for each try. It tries again only if the gate is inconclusive.
    default: 2m 10m
  artifact:
    description: The name under which the result is uploaded. Each use in one workflow needs its own.
    default: switchmark-result
  package:
    description: The address of a package from `make deb`, to install first. Leave it out if the runner has switchmark.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/checkout@v7
      with:
        ref: ${{ github.sha }} # the pull request merged into its base, or a merge queue's group
        fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
        path: head
        persist-credentials: false
    - if: ${{ inputs.package }}
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: |
        curl --fail --location --output switchmark.deb "$PACKAGE"
        sudo apt-get update
        sudo apt-get install -y --no-install-recommends ./switchmark.deb clang libbpf-dev jq
    - shell: bash
      env:
        BUILD_COMMAND: ${{ inputs.build }}
        OBJECT: ${{ inputs.object }}
        SETTINGS: ${{ inputs.settings }}
        BY: ${{ inputs.by }}
        MARGIN: ${{ inputs.margin }}
        RATES: ${{ inputs.rates }}
        ACCEPT: ${{ inputs.accept }}
        SCENARIO: ${{ inputs.scenario }}
        TIMELINE: ${{ inputs.timeline }}
        TIME_LIMITS: ${{ inputs.time-limits }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: '"$GITHUB_ACTION_PATH/ci/gate-pull-request"'
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() }}
      with:
        name: ${{ inputs.artifact }}
        path: switchmark-result
