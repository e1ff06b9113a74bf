name: threads
description: Processes of 2, 8 and 24 threads with very different duty cycles
duration: 3s
by_thread: true
workloads:
  - run: [switchmark-load, threads, "2"]
  - run: [switchmark-load, threads, "8"]
  - run: [switchmark-load, threads, "24"]
    progress: true
