"""Usage: stat_fields.py OPTIONS PERFS OURS.  Compares two reports of -x, as perf-stat(1) lays them out."""

import sys
from collections import Counter

options = sys.argv[1].split()
separator = ";" if "-x';'" in options else ","
FIELDS = [
    *(["time"] if "-I" in options else []),
    *(["place"] if {"-A", "--per-thread"} & set(options) else []),
    *(["place", "cpus"] if {"--per-socket", "--per-node", "--per-core"} & set(options) else []),
    *["value", "unit", "event"],
    *(["cgroup"] if "-G" in options else []),
    *(["spread"] if "-r" in options else []),
    *["running", "percent", "metric", "metric_unit"],
]
# perf 6.1 opens other events by default on some CPUs, and adds the PMU's name with -A.
BY_CPU = ("stalled-cycles", "slots", "topdown")


def read(path):
    totals = Counter()
    for line in open(path, encoding="utf-8").read().splitlines():
        if not line or line.startswith("#"):
            continue
        row = dict(zip(FIELDS, line.split(separator), strict=True))
        float(row.get("time", 0)), int(row["running"]), float(row["percent"]), float(row["metric"] or 0)
        float(row.get("spread", "0%").removesuffix("%"))
        key = (row["event"].split(" ")[0], row["unit"], *map(row.get, ("place", "cpus", "cgroup")))
        if not key[0].startswith(BY_CPU):
            totals[key] += 0 if row["value"].startswith("<") else float(row["value"])
    return totals


perfs, ours = map(read, sys.argv[2:])
assert perfs.keys() == ours.keys(), perfs.keys() ^ ours.keys()
known = [key for key in perfs if perfs[key] > 10000 and "fault" in key[0] or key[0] == "mine" or "madvise" in key[0]]
for key in known:
    assert abs(ours[key] - perfs[key]) <= perfs[key] / 100, (key, ours[key], perfs[key])
print("the same lines, and", " ".join(f"{float(f'{ours[key]:.2g}'):.0f}" for key in known))
