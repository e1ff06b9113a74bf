name: gate
description: Hundreds of processes and threads switch fast on every allowed CPU and let it go idle, while others fork, exit and make system calls
duration: 700ms
slot: 10ms
workloads:
  - run: [switchmark-load, laps, "12", "1", "16"]
    progress: true
  - run: [switchmark-load, laps, "12", "1", "16"]
    progress: true
  - run: [switchmark-load, laps, "4", "4", "16"]
    progress: true
  - run: [switchmark-load, assorted, "{cpus}", "300"]
