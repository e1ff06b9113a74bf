name: mixed
description: Two unpinned ping-pong pairs, three duty-cycled tasks, three that fault in bursts, and a CPU hog
duration: 3s
workloads:
  - run: [switchmark-load, pingpong, "2"]
    progress: true
  - run: [switchmark-load, duty, "200", "800"]
  - run: [switchmark-load, duty, "1000", "4000"]
  - run: [switchmark-load, duty, "5000", "15000"]
  - run: [switchmark-load, bursts, "30", "50", "200", "800"]
  - run: [switchmark-load, hog]
