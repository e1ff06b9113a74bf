# The gate scenario, with the layout of the built-in models' objects. For ci/gate-revision.
name: models
duration: 1s
slot: 50ms
layout:
  map: sm_processes
  time: time_us
  unit: us
  counters: [counter0, counter1, counter2]
  events: [sm_events0, sm_events1, sm_events2]
  cpu_arrays: [sm_previous0, sm_previous1, sm_previous2]
  rate: settings.value
workloads:
  - run: [switchmark-load, pingpong, "100", "1"]
  - run: [switchmark-load, pingpong, "{cpus*2}", "1"]
