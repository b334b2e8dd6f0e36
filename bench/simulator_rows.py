"""Large machines, in the simulator: growth with CPUs and cgroups, and the start on a big table.

The agent's time and memory here include the simulator's, which stands in for the kernel's.
"""

import functools
import platform
import resource
import time
from collections.abc import Mapping
from dataclasses import dataclass

from events import EIGHT, FOUR, metrics
from peers import UNCACHED
from report import Report, interleave, median
from rig import TOP, Agent, Client, Failure, Pmcd, Rig, cgroup_rules, cpu_time, our_agent, status_of

# Each needs one counter, so that 16 events on 1,024 CPUs take 16,384 descriptors.
PRESETS = "TOT_INS TOT_CYC REF_CYC BR_INS BR_MSP BR_CN L2_TCM L3_TCM".split()


def simulated(rig: Rig, machine: str, cpus: int, config: str, setup: str = "") -> Agent:
    if platform.machine() != "x86_64":
        raise Failure("libpfm4 has the simulated processors' tables on x86-64 only")
    agent = our_agent(rig.scratch(), config)
    agent.wrapper = [TOP / "qa/sim/run", "-e", f'"topology cpus={cpus};{setup}"', machine]
    return agent


@dataclass
class Subject:
    """An agent on a simulated machine, and a client that it is counting for."""

    pid: int
    idle_kb: int
    client: Client

    def fetch(self) -> float:
        """Just one: back to back, only the small machines would fit the processor's cache."""
        before = cpu_time(self.pid)
        self.client.fetch()
        return cpu_time(self.pid) - before


def subject(rig: Rig, cpus: int, config: str, names: list[str], instances: int) -> Subject:
    pmcd = Pmcd(rig, simulated(rig, "skylake-vm", cpus, UNCACHED + config))
    idle_kb = status_of(pmcd.pid(), "RssAnon")
    return Subject(pmcd.pid(), idle_kb, Client(pmcd, names, len(names) * instances).warm())


def growth(report: Report, what: str, subjects: Mapping[int, Subject]) -> None:
    times = interleave(45, {size: each.fetch for size, each in subjects.items()})
    sizes = {size: status_of(each.pid, "RssAnon") for size, each in subjects.items()}
    for size, each in subjects.items():
        label = f"{size} {what}, {each.client.values} values"
        report.figure(f"{label}: agent's time a fetch", times[size], "us", 1e3)
        report.value(f"{label}: private memory", sizes[size], "kB")
    low, high = min(subjects), max(subjects)
    label = f"simulator, {low} to {high} {what}: growth of"
    report.at_most(f"{label} time", median(times[high]) / median(times[low]), high / low)
    report.at_most(f"{label} memory", sizes[high] / sizes[low], high / low)


def cpus(rig: Rig, report: Report) -> None:
    """8 presets and 8 software events on ever more simulated CPUs."""
    names = [f"papi.percpu.{preset}" for preset in PRESETS] + metrics("percpu", EIGHT)
    growth(report, "CPUs", {n: subject(rig, n, "", names, n) for n in (64, 256, 1024)})


def interrupts(rig: Rig, report: Report) -> None:
    """A fetch on 256 simulated CPUs, where a read of another CPU's group takes 13 us."""
    hardware = [f"papi.system.{preset}" for preset in PRESETS]
    software = metrics("system", EIGHT)
    kinds = {"2 presets": hardware[:2], "8 presets, 8 software": hardware + software}
    clients = {}
    for kind, names in kinds.items():
        for cost in ("0us", "13us"):
            pmcd = Pmcd(rig, simulated(rig, "skylake-vm", 256, UNCACHED, f"interrupt {cost}"))
            clients[f"{kind}, interrupts of {cost}"] = Client(pmcd, names, len(names)).warm()
    times = interleave(45, {label: client.fetch for label, client in clients.items()})
    for label, samples in times.items():
        report.figure(label, samples, "ms", 1e6)


def containers(rig: Rig, report: Report) -> None:
    """4 events in ever more cgroups, on 8 simulated CPUs."""
    names = [f"papi.cgroup.{preset}" for preset in PRESETS[:2]] + metrics("cgroup", FOUR[:2])
    subjects = {
        count: subject(rig, 8, cgroup_rules(rig.cgroups(count)[0]), names, count)
        for count in (50, 150, 500)
    }
    growth(report, "cgroups", subjects)


def node(rig: Rig, report: Report) -> None:
    """A container host: 10 events in 60 cgroups on 40 simulated CPUs."""
    names = [f"papi.cgroup.{preset}" for preset in PRESETS[:6]] + metrics("cgroup", FOUR)
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    count = min(60, (limit - 1000) // (40 * len(names)))
    host = subject(rig, 40, cgroup_rules(rig.cgroups(count)[0]), names, count)
    took = report.figure("a fetch", [host.client.fetch() for _ in range(21)], "ms", 1e6)
    size = (status_of(host.pid, "RssAnon") - host.idle_kb) / 1000
    report.value("private memory that counting added", size, "MB")
    label = "simulator, 40 CPUs, 60 cgroups"
    if count < 60:
        label += f" (scaled from the {count} that fit in {limit} descriptors)"
    report.at_most(f"{label}: ms a fetch", took * 60 / count, 10)
    report.at_most(f"{label}: MB", size * 60 / count, 10)


def ready(rig: Rig, report: Report) -> None:
    """From the start of pmcd to the first answer, on a Skylake server with every uncore box."""
    kept = simulated(rig, "skylake", 112, "")
    listings: list[float] = []
    listed: list[int] = []

    def start(fresh: bool) -> float:
        with Rig() as inner:
            pmcd = Pmcd(inner, simulated(inner, "skylake", 112, "") if fresh else kept)
            began = time.monotonic()
            listed.append(len(pmcd.run("pminfo", "papi").stdout.splitlines()))
            listings.append(time.monotonic() - began)
            if not fresh and pmcd.run("pminfo", "-m", "papi.uncore.skx_unc_cha").returncode != 0:
                raise Failure("the simulated machine lacks its largest table")
        return pmcd.ready_seconds

    start(False)
    takers = {"no id map": True, "ids of the largest table kept": False}
    times = interleave(5, {name: functools.partial(start, fresh) for name, fresh in takers.items()})
    slowest = max(report.figure(name, samples, "ms", 1e-3) for name, samples in times.items())
    report.figure("pminfo papi", listings, "ms", 1e-3)
    report.at_most("largest table, ms until ready", slowest, 300)
    report.at_most("largest table, names listed", max(listed), 4000)
