name: pinned
description: CPU-bound processes, some with several threads, held to one CPU
duration: 3s
workloads:
  - run: [switchmark-load, hog, "2"]
    cpus: last
  - run: [switchmark-load, hog, "1", "2"]
    cpus: last
  - run: [switchmark-load, hog, "1", "4"]
    cpus: last
