name: random
description: A mix of bursts, sleeps and faults, drawn from the run's seed
duration: 3s
workloads:
  - run: [switchmark-load, random, "{seed}", "{cpus*5}"]
