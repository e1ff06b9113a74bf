name: quick
description: Kepler's rates, exact and adaptive on a mixed load, in about a minute
duration: 1s
time_limit: 40s
blocks: 14
slot: 50ms
variants: [probe, "sampled:10", "sampled:100", "sampled:1000", exact, adaptive]
workloads:
  - run: [switchmark-load, pingpong, "{cpus}"]
  - run: [switchmark-load, duty, "200", "800"]
  - run: [switchmark-load, duty, "1000", "4000"]
  - run: [switchmark-load, duty, "5000", "15000"]
  - run: [switchmark-load, bursts, "30", "50", "200", "800"]
  - run: [switchmark-load, hog]
