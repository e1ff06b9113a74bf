name: periodic
description: Eleven unequal processes take turns, which aliases with rates 10 and 1000
duration: 3s
workloads:
  - run: [switchmark-load, ring, "2", "4", "6", "8", "10", "15", "20", "30", "40", "60", "80"]
    cpus: last
    progress: true
