# cAdvisor, on a host with cgroup v2 alone. Version 0.38 reads only cgroups that have the CPU
# controller, so run switchmark in the root cgroup, with +cpu in its cgroup.subtree_control.
description: cAdvisor on long-lived containers
duration: 9s
agents:
  - name: cadvisor
    run: [cadvisor, -listen_ip, 127.0.0.1, -port, "{port}"]
    metrics:
      url: "http://127.0.0.1:{port}/metrics"
      name: container_cpu_usage_seconds_total
      label: id
      key: cgroup
      unit: s
workloads:
  - {container: web, run: [switchmark-load, pingpong, "2"], progress: true}
  - {container: {name: db, runtime: crun}, run: [switchmark-load, duty, "1000", "4000"]}
  - {container: batch, run: [switchmark-load, hog]}
