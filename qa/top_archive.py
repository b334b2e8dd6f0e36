"""Writes the archive named on the command line, with known rates for `pcp papi top`.

Records are 10 s apart, from 00:00:00 to 00:01:00.  Cycles and instructions share a record;
page faults have their own, a millisecond later.
"""
import sys

import cpmapi as c
from pcp import pmi

START = 1_700_006_400
# Per second: cycles, instructions, page faults.
CGROUPS = {
    "/web": (2_000_000_000, 3_000_000_000, 50),
    "/db": (3_000_000_000, 1_500_000_000, 7),
    "/idle": (0, 0, 0),
    "/odd\033[2Jname": (1000, 4000, 900),
}
CPUS = {"cpu2": 30, "cpu10": 20, "cpu1": 10}

log = pmi.pmiLogImport(sys.argv[1])
log.pmiSetHostname("example")
log.pmiSetTimezone("UTC")


def define(name, item, serial, kind=c.PM_TYPE_64, semantics=c.PM_SEM_COUNTER):
    log.pmiAddMetric("papi." + name, log.pmiID(400, 9, item), kind, log.pmiInDom(400, serial),
                     semantics, log.pmiUnits(0, 0, 1, 0, 0, 0))


def put(name, instance, value):
    log.pmiPutValue("papi." + name, instance, str(value))


define("cgroup.TOT_CYC", 1, 1)
define("cgroup.TOT_INS", 2, 1)
define("cgroup.perf.PAGE_FAULTS", 3, 1)
define("percpu.user.perf.PAGE_FAULTS", 4, 2)
define("event.coverage", 5, 3, c.PM_TYPE_DOUBLE, c.PM_SEM_INSTANT)
define("event.time_enabled", 6, 3)
define("event.time_running", 7, 3)
for serial, names in (1, CGROUPS), (2, CPUS), (3, ["cgroup.TOT_INS", "cgroup.TOT_CYC"]):
    for number, name in enumerate(names):
        log.pmiAddInstance(log.pmiInDom(400, serial), name, number)

for second in range(0, 70, 10):
    for name, (cycles, instructions, _) in CGROUPS.items():
        # /db is not counted at 00:00:30, and has overtaken its old totals when it is back.
        if name != "/db" or second != 30:
            extra = 10**12 if name == "/db" and second > 30 else 0
            put("cgroup.TOT_CYC", name, 2**60 + cycles * second + extra)
            put("cgroup.TOT_INS", name, instructions * second + extra)
    put("event.coverage", "cgroup.TOT_INS", 0.5 if second == 20 else 1)
    # Cycles go without a counter for 2.5 s before 00:00:40.
    put("event.time_enabled", "cgroup.TOT_CYC", second * 10**9)
    put("event.time_running", "cgroup.TOT_CYC", second * 10**9 - (second >= 40) * 25 * 10**8)
    log.pmiWrite(START + second, 0)
    for name, (_, _, faults) in CGROUPS.items():
        put("cgroup.perf.PAGE_FAULTS", name, faults * second)
    for name, faults in CPUS.items():
        put("percpu.user.perf.PAGE_FAULTS", name, faults * second)
    log.pmiWrite(START + second, 1000)
    if second == 50:
        log.pmiPutMark()
log.pmiEnd()
