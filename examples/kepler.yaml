# Kepler's exporter up to v0.9. It must be on the PATH as kepler, with its data in /var/lib/kepler/data.
description: Kepler on long-lived processes
duration: 9s
agents:
  - name: kepler
    run: [kepler, -address, "127.0.0.1:{port}"]
    env:
      EXPERIMENTAL_BPF_SAMPLE_RATE: "{rate}"
      ENABLE_PROCESS_METRICS: "true"
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: kepler_process_bpf_cpu_time_ms_total
      label: pid
      unit: ms
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
