name: gate
description: Hundreds of processes switch fast on every allowed CPU
duration: 1s
slot: 50ms
workloads:
  - run: [switchmark-load, pingpong, "100", "1"]
  - run: [switchmark-load, pingpong, "{cpus*2}", "1"]
