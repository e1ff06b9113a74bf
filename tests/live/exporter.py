"""A stand-in for an exporter, on loopback. Usage: exporter.py PORT STYLE"""
import http.server
import os
import sys
import threading
import time

PORT, STYLE = int(sys.argv[1]), sys.argv[2]
LAG_S = 0.5 if STYLE == "lagging" else 0
history = [(0, {})]


def workload():
    """Each process of a workload, with its cgroup and its CPU seconds."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/cgroup") as groups, open(f"/proc/{pid}/schedstat") as times:
                cgroup = groups.read().split("0::")[-1].strip()
                if "/workload-" in cgroup:
                    yield pid, (cgroup, int(times.read().split()[0]) / 1e9)
        except OSError:
            pass


def remember():
    while True:
        history.append((time.time(), {**history[-1][1], **dict(workload())}))
        time.sleep(0.02)


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        while STYLE == "endless":
            self.wfile.write(b"# filler\n" * 100000)
        if os.path.exists("die"):
            print("dying on request", flush=True)
            os._exit(7)
        seen = next(figures for when, figures in reversed(history) if when <= time.time() - LAG_S)
        self.wfile.write(b"# TYPE cpu_seconds_total counter\nother_total 1\n")
        for pid, (cgroup, seconds) in {**seen, "1": ("/", 0)}.items():
            labels = f'pid="{pid}",cgroup="{cgroup}",comm="a \\"b\\"}} c"'
            self.wfile.write(f"cpu_seconds_total{{{labels}}} {seconds}\n".encode())
            self.wfile.write(f'joules_total{{{labels},mode="dynamic"}} {seconds * 37}\n'.encode())
            self.wfile.write(f'joules_total{{{labels},mode="idle"}} {time.time()}\n'.encode())

    def log_message(self, *_):
        pass


threading.Thread(target=remember, daemon=True).start()
threading.Timer(120, os._exit, [0]).start()
http.server.HTTPServer(("127.0.0.1", PORT), Page).serve_forever()
