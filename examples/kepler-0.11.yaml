# Kepler v0.11, which reads procfs. On a host with no RAPL, add --config.file with a file that has
#   dev: {fake-cpu-meter: {enabled: true}}
description: Kepler v0.11 on long-lived containers
duration: 9s
agents:
  - name: kepler-0.11
    run: [kepler, "--web.listen-address=127.0.0.1:{port}"]
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: kepler_process_cpu_seconds_total
      label: pid
      unit: s
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
