name: pingpong
description: Two processes on one CPU wake each other as fast as they can
duration: 3s
workloads:
  - run: [switchmark-load, pingpong]
    cpus: last
    progress: true
