name: quick
description: Kepler's rates, exact and adaptive on a mixed load, in under a minute
duration: 2s
rounds: 8
blocks: 12
variants: [probe, "sampled:10", "sampled:100", "sampled:1000", exact, adaptive]
workloads:
  - run: [switchmark-load, pingpong, "{cpus}"]
  - run: [switchmark-load, duty, "200", "800"]
  - run: [switchmark-load, duty, "1000", "4000"]
  - run: [switchmark-load, duty, "5000", "15000"]
  - run: [switchmark-load, hog]
