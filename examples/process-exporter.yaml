# Debian's prometheus-process-exporter, with a series for each process.
description: process-exporter on long-lived processes
duration: 10s
agents:
  - name: process-exporter
    dir: .
    run: [prometheus-process-exporter, -config.path, process-exporter-groups.yml,
          -web.listen-address, "127.0.0.1:{port}", -threads=false, -gather-smaps=false]
    settle: 1s    # it takes a process that starts in its own first second for an old one
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: namedprocess_namegroup_cpu_seconds_total
      label: groupname
      unit: s
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
