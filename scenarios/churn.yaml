name: churn
description: Thousands of processes that each live under a millisecond or two
duration: 3s
workloads:
  - run: [switchmark-load, churn, "{cpus}"]
    progress: true
