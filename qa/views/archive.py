#!/usr/bin/python3
"""Writes PCP archives of the agent's metrics with known counts: archive.py SCENARIO PATH."""

import sys

import cpmapi as c
from pcp import pmapi, pmi

START = 1767225600  # 2026-01-01 00:00:00 UTC
GIB = 1 << 30
COUNT = pmapi.pmUnits(0, 0, 1, 0, 0, 0)
NANOSECONDS = pmapi.pmUnits(0, 1, 0, 0, c.PM_TIME_NSEC, 0)
BYTES = pmapi.pmUnits(1, 0, 0, 0, 0, 0)
NONE = pmapi.pmUnits(0, 0, 0, 0, 0, 0)

# Counts a second on the whole host.
CORE_RATES = {
    "TOT_INS": 6e9,
    "TOT_CYC": 4e9,
    "REF_CYC": 3.2e9,
    "user.TOT_INS": 5.4e9,
    "user.TOT_CYC": 3e9,
    "kernel.TOT_CYC": 1e9,
    "L2_TCM": 7.2e7,
    "DP_OPS": 8e8,
    "SP_OPS": 4e8,
    "FP_OPS": 1.2e9,
    "perf.CPU_CLOCK": 2e9,
    "perf.PAGE_FAULTS": 40000,
    "perf.MAJOR_FAULTS": 200,
    "perf.CONTEXT_SWITCHES": 12000,
    "perf.CPU_MIGRATIONS": 600,
    "perf.BRANCH_INSTRUCTIONS": 1.2e9,
    "perf.BRANCH_MISSES": 2.4e7,
    "perf.CACHE_REFERENCES": 2e8,
    "perf.CACHE_MISSES": 6e7,
    "perf.L1_DCACHE_LOADS": 2e9,
    "perf.L1_DCACHE_LOAD_MISSES": 1.8e8,
    "perf.L1_ICACHE_LOAD_MISSES": 1.2e8,
    "perf.LLC_LOADS": 8e7,
    "perf.LLC_LOAD_MISSES": 3.6e7,
    "perf.DTLB_LOADS": 1.5e9,
    "perf.DTLB_LOAD_MISSES": 1.2e7,
    "perf.ITLB_LOAD_MISSES": 3e6,
    "perf.STALLED_CYCLES_FRONTEND": 6e8,
    "perf.STALLED_CYCLES_BACKEND": 1.4e9,
    "cpu.slots": 2e10,
    "cpu.topdown_retiring": 8e9,
    "cpu.topdown_bad_spec": 2e9,
    "cpu.topdown_fe_bound": 4e9,
    "cpu.topdown_be_bound": 6e9,
    "pipeline.backend_slots": 6.2e9,
    "pipeline.frontend_slots": 3.4e9,
    "pipeline.slots": 2e10,
    "pipeline.issued_slots": 1e10,
    "pipeline.issued_ops": 9e9,
    "pipeline.retired_ops": 7.2e9,
    "tlb.data_walks": 9e6,
    "tlb.instruction_walks": 1.5e6,
    "cpu.topdown_total_slots": 1.6e10,
    "cpu.topdown_slots_issued": 8e9,
    "cpu.topdown_slots_retired": 7.2e9,
    "cpu.topdown_fetch_bubbles": 2.4e9,
    "cpu.topdown_recovery_bubbles": 3.2e8,
}
UNCORE_RATES = {
    "memory.read_bytes": 48 * GIB,
    "memory.write_bytes": 16 * GIB,
    "memory.total_bytes": 64 * GIB,
    "energy.package": 240,
    "energy.dram": 40,
}
INSTANCES = {
    "percpu": {0: "cpu0", 1: "cpu1"},
    "cgroup": {1: "/web", 2: "/db"},
    "proc": {1234: "001234 server", 1235: "001235 worker"},
    "uncore": {0: "socket0.box", 1: "socket1.box"},
    "event": {0: "system.TOT_INS", 1: "system.perf.CACHE_MISSES"},
    "perprocess": {1234: "001234 server", 1235: "001235 worker"},
    "perthread": {1234: "001234 server", 1236: "001236 helper"},
    "percommand": {2: "server", 3: "worker"},
}


class Archive:
    """Defines each metric when it first has a value."""

    def __init__(self, path, domain=400):
        self.log = pmi.pmiLogImport(path)
        self.log.pmiSetHostname("testhost")
        self.log.pmiSetTimezone("UTC")
        self.domain = domain
        self.metrics = set()
        self.scopes = set()

    def define(self, name, kind, semantics, units, cluster=0, item=None):
        scope = name.split(".")[1]
        indom = c.PM_INDOM_NULL
        if scope in INSTANCES:
            indom = self.log.pmiInDom(self.domain, list(INSTANCES).index(scope))
        item = len(self.metrics) if item is None else item
        pmid = self.log.pmiID(self.domain, cluster, item)
        self.log.pmiAddMetric(name, pmid, kind, indom, semantics, units)
        self.metrics.add(name)
        if scope in INSTANCES and scope not in self.scopes:
            self.scopes.add(scope)
            for number, instance in INSTANCES[scope].items():
                self.log.pmiAddInstance(indom, instance, number)

    def count(self, name, total, instance=""):
        energy = ".energy." in name
        if name not in self.metrics:
            units = NANOSECONDS if "CLOCK" in name or ".time_" in name else COUNT
            units = NONE if energy else BYTES if name.endswith("_bytes") else units
            self.define(name, c.PM_TYPE_DOUBLE if energy else c.PM_TYPE_64, c.PM_SEM_COUNTER, units)
        self.log.pmiPutValue(name, instance, str(total if energy else round(total)))

    def level(self, name, value, instance=""):
        if name not in self.metrics:
            kind = c.PM_TYPE_STRING if isinstance(value, str) else c.PM_TYPE_DOUBLE
            self.define(name, kind, c.PM_SEM_INSTANT, NONE)
        self.log.pmiPutValue(name, instance, str(value))

    def write(self, second):
        self.log.pmiWrite(START + second, 0)


TASKS = ("perprocess", "perthread", "percommand")


def steady(archive, scopes=("percpu", "cgroup", "proc", *TASKS), events=None):
    """Every operand at a steady rate.  Two instances share the host's counts: equally for cycles,
    slots and clocks, and 1:3 for the rest, but 1:2 for instructions."""
    for second in range(61):
        for event, rate in {**CORE_RATES, **UNCORE_RATES}.items():
            if events is not None and event not in events:
                continue
            archive.count(f"papi.system.{event}", rate * second)
            even = event in ("TOT_CYC", "user.TOT_CYC", "cpu.slots", "pipeline.slots", "perf.CPU_CLOCK")
            first = 1 / 2 if even else 1 / 3 if event.endswith("TOT_INS") else 1 / 4
            for scope in ("uncore",) if event in UNCORE_RATES else scopes:
                for instance, share in zip(INSTANCES[scope].values(), (first, 1 - first)):
                    archive.count(f"papi.{scope}.{event}", rate * second * share, instance)
        archive.write(second)


def software(archive):
    """A host without a PMU."""
    names = ("CPU_CLOCK", "PAGE_FAULTS", "MAJOR_FAULTS", "CONTEXT_SWITCHES", "CPU_MIGRATIONS")
    steady(archive, events=[f"perf.{name}" for name in names])


def light(archive):
    """Containers that use 4% and 12% of a CPU."""
    for second in range(61):
        for instance, share in (("/web", 0.04), ("/db", 0.12)):
            archive.count("papi.cgroup.perf.CPU_CLOCK", 1e9 * share * second, instance)
        archive.write(second)


def released(archive):
    """Only the operands that release 1.0.0 had."""
    later = ("memory.total_bytes", "pipeline.", "tlb.")
    events = [event for event in {**CORE_RATES, **UNCORE_RATES} if not event.startswith(later)]
    steady(archive, ("percpu", "cgroup", "proc"), events)


def gaps(archive):
    """An IPC of 1.5 throughout.  /web is idle from 2 s to 4 s, and the host's counters start again
    from zero between 5 s and 6 s."""
    for second in range(10):
        since_start = second + 100 if second < 6 else second - 5.5
        web = min(second, 2) + max(second - 4, 0)
        for event in ("TOT_INS", "TOT_CYC", "DP_OPS"):
            archive.count(f"papi.system.{event}", CORE_RATES[event] * since_start)
            archive.count(f"papi.cgroup.{event}", CORE_RATES[event] * web, "/web")
            archive.count(f"papi.cgroup.{event}", CORE_RATES[event] * second, "/db")
        archive.write(second)


def alerts(archive, trouble):
    """Forty minutes in which, from the twentieth, one kind of trouble starts.  Throughout, /web is
    nearly idle with a miss rate that swings wildly, which is no trouble, and a cgroup whose name
    means something to a shell does as /db does."""
    running = misses = web_misses = 0
    INSTANCES["cgroup"][3] = "/a;b"
    for minute in range(41):
        late = minute > 20
        starved = late and trouble == "starved"
        running += 0 if starved else 12e9 if late and trouble == "coverage" else 60e9
        misses += 60 * (9e6 if late and trouble == "misses" else 2e6)
        web_misses += 60 * (500 if late else 1)
        for event, ran in zip(INSTANCES["event"].values(), (60e9 * minute, running)):
            archive.count("papi.event.time_enabled", 60e9 * minute, event)
            archive.count("papi.event.time_running", ran, event)
            state = "starved" if starved and "CACHE" in event else "counting"
            archive.level("papi.event.state", state, event)
        for cgroup in ("/db", "/a;b"):
            archive.count("papi.cgroup.TOT_INS", 60e9 * minute, cgroup)
            archive.count("papi.cgroup.perf.CACHE_MISSES", misses, cgroup)
        archive.count("papi.cgroup.TOT_INS", 60e4 * minute, "/web")
        archive.count("papi.cgroup.perf.CACHE_MISSES", web_misses, "/web")
        archive.write(60 * minute)


def retired(archive):
    """As PCP's retired agent numbered and described its metrics: in the order of enumeration, and
    everything a count."""
    events = {
        "TOT_INS": 6e9,
        "TOT_CYC": 4e9,
        "perf.PAGE.FAULTS": 40000,
        "perf.CPU.CLOCK": 2e9,
        "no_such_pmu.SOME_EVENT": 7,
    }
    for item, event in enumerate(events, start=17):
        archive.define(f"papi.system.{event}", c.PM_TYPE_64, c.PM_SEM_COUNTER, COUNT, 0, item)
    archive.define("papi.available.num_counters", c.PM_TYPE_U32, c.PM_SEM_DISCRETE, COUNT, 2, 0)
    archive.define("papi.available.version", c.PM_TYPE_STRING, c.PM_SEM_INSTANT, NONE, 2, 1)
    for second in range(5):
        for event, rate in events.items():
            archive.count(f"papi.system.{event}", rate * second)
        archive.level("papi.available.num_counters", 11)
        archive.level("papi.available.version", "5.6.0")
        archive.write(second)


def main():
    scenario, path = sys.argv[1:]
    archive = Archive(path, domain=126 if scenario == "retired" else 400)
    if scenario in ("calm", "coverage", "starved", "misses"):
        alerts(archive, scenario)
    else:
        scenarios = (steady, software, light, released, gaps, retired)
        {write.__name__: write for write in scenarios}[scenario](archive)
    archive.log.pmiEnd()


main()
