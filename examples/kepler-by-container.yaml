# As kepler.yaml, with the figures that it serves by container.
description: Kepler on long-lived containers
duration: 9s
agents:
  - name: kepler-by-container
    run: [kepler, -address, "127.0.0.1:{port}"]
    env:
      EXPERIMENTAL_BPF_SAMPLE_RATE: "{rate}"
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: kepler_container_bpf_cpu_time_ms_total
      label: container_id
      key: cgroup
      unit: ms
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
