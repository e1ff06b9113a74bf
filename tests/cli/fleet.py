"""Usage: fleet.py RESULT FOLDER HOSTS NIGHTS [HOST:NIGHT:VARIANT:FACTOR...]

Fills FOLDER with copies of RESULT, one for each host and night up to today. Each host drifts, and
each change makes one variant dearer from that night on. Hosts and nights count from 1.
"""
import datetime, json, math, pathlib, random, sys

source, folder, hosts, nights, *changes = sys.argv[1:]
result = json.load(open(source))
variants = [variant for scenario in result["scenarios"] for variant in scenario["variants"] if variant["cost"]]
costs = [variant["cost"] for variant in variants]
# The rest of the text is the same every night, and is written out once.
for variant in variants:
    variant["cost"] = "@@"
result |= {"label": "@@", "started": "@@", "revision": "@@"}
result["scenarios"] = result.pop("scenarios")
pieces = json.dumps(result).split('"@@"')
keys = [key for key in result if result[key] == "@@"]
now = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=1)
random.seed(1)


def times(estimate, factor):
    return estimate and {key: value * factor if isinstance(value, (int, float)) else value for key, value in estimate.items()}


for host in range(1, int(hosts) + 1):
    for night in range(1, int(nights) + 1):
        started = now - datetime.timedelta(days=int(nights) - night)
        facts = {"label": f"metal-{host}", "started": f"{started:%Y-%m-%dT%H:%M:%SZ}", "revision": f"r{night}"}
        values = [facts[key] for key in keys]
        speed = math.exp(random.gauss(0, 0.15))
        for variant, cost in zip(variants, costs):
            own = 1 if variant["name"] == "probe" else math.exp(random.gauss(0, 0.01))
            for change in changes:
                where, when, name, factor = change.split(":")
                own *= float(factor) if (int(where), name) == (host, variant["name"]) and night >= int(when) else 1
            timed = {key: times(cost[key], speed * own) for key in ("ns_per_call", "net_ns_per_call", "cpu_fraction")}
            values.append(cost | timed | {"cost_vs_probe": times(cost["cost_vs_probe"], own)})
        path = pathlib.Path(folder, facts["label"], f"{night:03}", "result.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(piece + json.dumps(value) for piece, value in zip(pieces, values)) + pieces[-1])
