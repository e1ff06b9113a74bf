name: gate
description: Hundreds of processes switch fast on every allowed CPU, while others fork and make system calls
duration: 1s
slot: 10ms
workloads:
  - run: [switchmark-load, pingpong, "100", "1"]
    progress: true
  - run: [switchmark-load, pingpong, "{cpus*2}", "1"]
    progress: true
  - run: [switchmark-load, assorted, "{cpus*3}"]
