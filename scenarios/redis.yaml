name: redis
description: redis serves GET to one client on loopback
duration: 3s
workloads:
  - run: [redis-server, --bind, 127.0.0.1, --port, "{port}", --save, ""]
    dir: "{scratch}"
    ready: [redis-cli, -p, "{port}", ping]
    needs: {redis-server: redis-server, redis-cli: redis-tools}
  - run: [redis-benchmark, -p, "{port}", -c, "1", -n, "30000", -t, get, --csv]
    scored: false
    progress: {file: /sys/class/net/lo/statistics/tx_packets}
    measures:
      - {name: throughput, pattern: '"GET","([0-9.]+)"', better: higher}
      - {name: p99, pattern: '"([0-9.]+)","[0-9.]+"$', better: lower}
    needs: {redis-benchmark: redis-tools}
