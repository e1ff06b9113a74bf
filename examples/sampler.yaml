# Where sampler.bpf.c keeps its totals, for --layout. With workloads it is a scenario too.
layout: {map: time_ns, unit: ns, rate: SKIP}
workloads:
  - run: [switchmark-load, pingpong]
