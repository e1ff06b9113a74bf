# Scaphandre's power by process. It needs RAPL. It refreshes only for a scrape that comes more than
# 2 s after the last, so keep the interval longer than that.
description: Scaphandre on long-lived containers
duration: 15s
agents:
  - name: scaphandre
    run: [scaphandre, prometheus, --address, 127.0.0.1, --port, "{port}"]
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: scaph_process_power_consumption_microwatts
      label: pid
      key: thread    # Debian's build lists threads too; for one that does not, give process
      type: gauge
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
