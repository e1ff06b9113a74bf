name: nginx
description: nginx serves a short page to wrk on loopback, with a worker for each CPU
duration: 3s
workloads:
  - prepare:
      - sh
      - -c
      - >-
        echo 'daemon off; pid nginx.pid; worker_processes {cpus}; events {} http { access_log off;
        client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
        server { listen 127.0.0.1:{port} reuseport; return 200 "hello"; } }' >nginx.conf
    run: [nginx, -p, "{scratch}", -c, nginx.conf, -e, stderr]
    dir: "{scratch}"
    ready: [curl, --silent, --fail, --noproxy, "*", "http://127.0.0.1:{port}/"]
    needs: {nginx: nginx, curl: curl}
  - run: [wrk, --threads, "1", --connections, "{cpus*4}", --duration, 1s, --latency, "http://127.0.0.1:{port}/"]
    scored: false
    progress: {file: /sys/class/net/lo/statistics/tx_packets}
    measures:
      - {name: throughput, pattern: 'Requests/sec: +([0-9.]+)', better: higher}
      - {name: p99, pattern: ' 99% +([0-9.]+)', better: lower}
    needs: {wrk: wrk}
