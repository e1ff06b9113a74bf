name: cgroup-poll
description: Two readers poll cpu.stat across 20 busy cgroups, 100 times a second
duration: 3s
observe: [rstat]
variants: [probe, "sampled:100", exact]
workloads:
  - run: [switchmark-load, cgroup-poll, "16", "2", "10000"]
