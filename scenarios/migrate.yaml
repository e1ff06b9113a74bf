name: migrate
description: Processes move to another CPU after every burst
duration: 3s
workloads:
  - run: [switchmark-load, migrate, "{cpus*4}"]
