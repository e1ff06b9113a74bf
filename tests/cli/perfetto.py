"""Usage: perfetto.py plain|compact|deflated|lossy

Prints a Perfetto trace of one CPU: cc for 3 ms, ld for 1 ms, and cc for 6 ms. It is in two packets,
and the lossy one has lost events between them.
"""

import sys
import zlib

SWITCHES = [(7000, b"cc", 31), (7003, b"ld", 32), (7004, b"cc", 31), (7010, b"swapper/2", 0)]


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def field(tag, value):
    return number(tag << 3) + number(value) if isinstance(value, int) else number(tag << 3 | 2) + number(len(value)) + value


def plain(rows):
    events = b""
    for row in rows:
        (_, prev_name, prev), (ms, name, tid) = SWITCHES[row - 1], SWITCHES[row]
        switch = field(1, prev_name) + field(2, prev) + field(3, 120) + field(4, 1) + field(5, name) + field(6, tid)
        events += field(2, field(1, ms * 10**6) + field(2, prev) + field(4, switch))
    return events


def compact(rows):
    times, names, tids = zip(*(SWITCHES[row] for row in rows))
    steps = [(later - earlier) * 10**6 for earlier, later in zip((0, *times), times)]
    columns = {1: steps, 2: [1] * len(rows), 3: tids, 4: [120] * len(rows), 6: range(len(rows))}
    packed = b"".join(field(tag, b"".join(map(number, values))) for tag, values in columns.items())
    return field(4, b"".join(field(5, name) for name in names) + packed)


form = sys.argv[1]
events = compact if form == "compact" else plain
trace = field(1, field(8, 1))
trace += field(1, field(1, field(1, 2) + events([0])))
trace += field(1, field(1, field(1, 2) + field(3, int(form == "lossy")) + events([1, 2, 3])))
sys.stdout.buffer.write(field(1, field(50, zlib.compress(trace))) if form == "deflated" else trace)
