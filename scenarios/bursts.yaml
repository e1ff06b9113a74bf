name: bursts
description: Three light tasks whose page faults come in single turns, of very uneven size
duration: 3s
workloads:
  - run: [switchmark-load, bursts, "1", "50", "200", "800"]
