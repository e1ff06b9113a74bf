"""A stand-in for an exporter, on loopback. Usage: exporter.py PORT [TRAIT...]

It serves the kernel's own totals by process, as cpu_seconds_total. Each trait changes one thing.
"""
import gzip
import http.server
import os
import re
import ssl
import sys
import threading
import time
from pathlib import Path

PORT, TRAITS = int(sys.argv[1]), set(sys.argv[2:])
METRIC = "cpu_watts" if "gauge" in TRAITS else "cpu_seconds_total"
PERIOD_S = 1.5
DELAY_S = 0.6
# A number among the traits adds that many series, of processes that do not exist.
CROWD = sum(int(trait) for trait in TRAITS if trait.isdigit())


def by_task():
    totals = {}
    for stat in Path("/proc").glob("[0-9]*/task/*/schedstat"):
        task = stat.parts[4 if "threads" in TRAITS else 2]
        try:
            if "names" in TRAITS:
                task = re.sub(r"\W", "_", stat.with_name("comm").read_text())
            totals[task] = totals.get(task, 0) + int(stat.read_text().split()[0]) / 1e9
        except (OSError, IndexError):
            continue
    return totals


def by_cgroup():
    root = next(mount[1] for mount in map(str.split, open("/proc/mounts")) if mount[2] == "cgroup2")
    totals = {}
    for folder, children, _ in os.walk(root):
        label = folder[len(root):] or "/"
        if "containers" in TRAITS:
            label = "".join(re.findall(r"-([0-9a-f]{64})\.scope$", label))
        if label and not (children and "leaves" in TRAITS):
            totals[label] = int(Path(folder, "cpu.stat").read_text().split()[1]) / 1e6
    return totals


def collect():
    while True:
        try:
            return time.time(), by_cgroup() if TRAITS & {"tree", "leaves", "containers"} else by_task()
        except OSError:
            continue


collected = [collect()]


def keep_collecting(period_s):
    while True:
        time.sleep(period_s)
        collected.append(collect())


def figures():
    """When they were collected, and the figures that this scrape gets."""
    if TRAITS & {"periodic", "stamped"}:
        return collected[-1]
    if "delayed" in TRAITS:
        return max((each for each in collected if each[0] < time.time() - DELAY_S), default=collected[0])

    collected.append(collect())
    (then, before), (now, totals) = collected[-2:]
    if "dipping" in TRAITS and len(collected) % 2:
        return now, {who: max(total - 0.001, 0) for who, total in before.items()}
    if TRAITS & {"gauge", "deltas"}:
        scale = 7 / (now - then) if "gauge" in TRAITS else 1
        return now, {who: max(total - before.get(who, 0), 0) * scale for who, total in totals.items()}
    return now, totals


def page():
    when, totals = figures()
    comm = f"name{len(collected)}" if "renaming" in TRAITS else 'a \\"b\\"} c'
    stamp = f" {when * 1000:.0f}" if "stamped" in TRAITS else ""
    lines = [] if "deltas" in TRAITS else [f"# TYPE {METRIC} {'gauge' if 'gauge' in TRAITS else 'counter'}"]
    for who, total in totals.items():
        lines.append(f'{METRIC}{{id="{who}",comm="{comm}"}} {total}{stamp}')
        if "joules" in TRAITS:
            lines.append(f'joules_total{{id="{who}",mode="dynamic"}} {total * 37}')
            lines.append(f'joules_total{{id="{who}",mode="idle"}} {when}')
    lines += [f'{METRIC}{{id="{5000000 + i}",comm="other"}} {len(collected)}e-12' for i in range(CROWD)]
    if "invalid" in TRAITS:
        lines.insert(1, r'other{cmdline="login --password hunter2pass \u"} 0')
    return "".join(line + "\n" for line in lines).encode()


class Page(http.server.BaseHTTPRequestHandler):
    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def do_GET(self):
        if "guarded" in TRAITS and self.headers["Authorization"] != "Bearer s3cret.token":
            return self.answer(401)
        if "moved" in TRAITS:
            return self.answer(302, Location="/elsewhere?key=hunter2pass")
        if "mortal" in TRAITS and os.path.exists("die"):
            print("dying on request", flush=True)
            os._exit(7)

        body = page()
        time.sleep(0.8 if "slow" in TRAITS else 0)
        self.answer(200, **({"Content_Encoding": "gzip"} if "gzip" in TRAITS else {}))
        self.wfile.write(gzip.compress(body) if "gzip" in TRAITS else body)
        while "endless" in TRAITS:
            self.wfile.write(b"# filler\n" * 100000)

    def log_message(self, *_):
        pass


if TRAITS & {"periodic", "stamped", "delayed"}:
    threading.Thread(target=keep_collecting, args=[0.1 if "delayed" in TRAITS else PERIOD_S], daemon=True).start()
threading.Timer(120, os._exit, [0]).start()

server = http.server.HTTPServer(("127.0.0.1", PORT), Page)
if "tls" in TRAITS:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.crt", "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
