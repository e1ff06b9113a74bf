name: faults
description: Tasks with very different page-fault rates and slice lengths
duration: 10s
counters: software
variants: [probe, "sampled:100", "skip:100", "paired:100", adaptive, exact]
workloads:
  - run: [switchmark-load, faults, "4", "0", "50"]
    progress: true
  - run: [switchmark-load, faults, "40", "20", "300"]
  - run: [switchmark-load, faults, "1000", "0", "8000"]
  - run: [switchmark-load, faults, "2", "4000", "4000"]
  - run: [switchmark-load, pingpong, "1", "0", "5"]
