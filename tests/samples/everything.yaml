# Uses every key.
name: everything
description: A build beside a pinned CPU hog
duration: 500ms
timeout: 1m
interval: 250ms
slot: 20ms
rounds: 2
blocks: 4
map_entries: 4096
counters: software
events: [cpu-clock, minor-faults]
passes: [cost, accuracy]
observe: [unclaimed]
isolate: false
by_thread: true
variants: [probe, "sampled:100", exact]
layout: {map: totals, key: process, time: ns, unit: ns, counters: [a], events: [b], cpu_arrays: [c], rate: N}
agents:
  - name: started
    run: [sleep, "{rate}", "{port}"]
    env: {RATE: "{rate}"}
    dir: .
    settle: 1s
    timeout: 5s
    metrics: {url: "http://127.0.0.1:{port}/", name: joules_total, label: id, key: cgroup, type: counter,
      unit: share, match: {mode: dynamic, image: {not: ""}, cpu: {regex: "total|"}}}
  - {name: deployed, pid: 1}
  - {name: contained, cgroup: /system.slice}
x-hog: &hog
  run: [switchmark-load, hog]
  progress: true
workloads:
  - <<: *hog
    cpus: first
  - prepare: [switchmark-load, tree, "{scratch}", "{cpus*10}"]
    run: [make, "-j{cpus}"]
    dir: "{scratch}"
    env: {LC_ALL: C}
    needs: [cc]
budgets:
  - {variant: "sampled:100", metric: cost_vs_probe, max: 0.5}
  - {variant: exact, metric: coverage, min: 99%}
