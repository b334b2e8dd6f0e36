"""Host-wide counting: the time, system calls and memory of a fetch, idleness, many clients."""

import collections
import functools
import os
import re
import signal
import time
from collections.abc import Callable

import peers
from events import EIGHT, FIVE, SEVENTEEN, Event, metrics
from peers import ONLINE, UNCACHED
from report import Report, interleave, median, minus
from rig import CPUS, Client, Failure, Pmcd, Rig, counting_descriptors
from rig import cpu_time, our_agent, perf_descriptors, status_of, stop, switches, wait_for

IDLE_SECONDS = 60


def share_a_cpu(rig: Rig) -> None:
    """Keeps all that is started from now on to one CPU.

    Otherwise the scheduler's placing of client, pmcd and agent outweighs what the agent does.
    """
    rig.callback(os.sched_setaffinity, 0, CPUS)
    os.sched_setaffinity(0, CPUS[:1])


def our_client(pmcd: Pmcd, events: list[Event]) -> Client:
    return Client(pmcd, metrics("percpu", events), len(events) * ONLINE).warm()


def three_agents(rig: Rig, events: list[Event], config: str) -> tuple[Pmcd, dict[str, Client]]:
    here = rig.scratch()
    floor = peers.floor_agent(here, ONLINE)
    pmcd = Pmcd(rig, floor, our_agent(here, config), peers.perfevent_agent(here, events))
    return pmcd, {
        "floor": peers.floor_client(pmcd, len(events), ONLINE),
        "pmdapapi": our_client(pmcd, events),
        "pmdaperfevent": peers.perfevent_client(pmcd, events),
    }


def above_floor(rig: Rig, report: Report, events: list[Event], config: str) -> float:
    """Our time above the floor, as a share of pmdaperfevent's."""
    share_a_cpu(rig)
    clients = three_agents(rig, events, config)[1]
    times = interleave(101, {k: functools.partial(c.fetch, 100) for k, c in clients.items()})
    for name, samples in times.items():
        report.figure(name, samples, "us", 1e3)
    ours, theirs = (
        report.figure(f"{name}, above the floor", minus(times[name], times["floor"]), "us", 1e3)
        for name in ("pmdapapi", "pmdaperfevent")
    )
    return ours / theirs


def fetch8(rig: Rig, report: Report) -> None:
    """A fetch of 8 software events on every CPU."""
    share = above_floor(rig, report, EIGHT, UNCACHED)
    report.at_most("8 events, time above the floor over pmdaperfevent's", share, 0.2)


def fetch17(rig: Rig, report: Report) -> None:
    """A fetch of those 8 in every mode that means something."""
    share = above_floor(rig, report, SEVENTEEN, UNCACHED)
    report.at_most("17 events, time above the floor over pmdaperfevent's", share, 0.1)


def cache(rig: Rig, report: Report) -> None:
    """8 events back to back with the default cache_age, so that most fetches share a reading."""
    report.value("share of pmdaperfevent's", above_floor(rig, report, EIGHT, ""))


def sample(rig: Rig, report: Report) -> None:
    """CPU time for a sample of 5 events on every CPU, taken every 20 ms."""
    pmcd, clients = three_agents(rig, FIVE, UNCACHED)
    exporter = peers.NodeExporter(rig)
    perf = peers.PerfStat(rig, FIVE, 20)

    def paced(take: Callable[[], object], *pids: int) -> float:
        before = sum(map(cpu_time, pids))
        for _ in range(10):
            take()
            time.sleep(0.02)
        return (sum(map(cpu_time, pids)) - before) / 10

    def perf_sample() -> float:
        count, before = perf.intervals(), cpu_time(perf.pid)
        time.sleep(0.2)
        return (cpu_time(perf.pid) - before) / (perf.intervals() - count)

    takers: dict[str, Callable[[], float]] = {"perf stat -I": perf_sample}
    for name, agent in (("pmdapapi", "hwpapi"), ("pmdaperfevent", "perfevent")):
        takers[name] = functools.partial(paced, clients[name].fetch, pmcd.pid(agent))
        takers[f"{name} and pmcd"] = functools.partial(takers[name], pmcd.process.pid)
    if exporter.scrape() >= len(FIVE) * ONLINE:
        takers["node exporter"] = functools.partial(paced, exporter.scrape, exporter.pid)
    else:
        print("  the node exporter's perf collector cannot count here")
    for name, samples in interleave(7, takers).items():
        report.figure(name, samples, "us", 1e3)
    report.value("resident memory, node exporter", status_of(exporter.pid, "VmRSS"), "kB")
    report.value("resident memory, perf stat", status_of(perf.pid, "VmRSS"), "kB")


def syscalls(rig: Rig, report: Report) -> None:
    """System calls of the agent in a steady fetch of 8 events."""
    pmcd = Pmcd(rig, our_agent(rig.scratch(), UNCACHED))
    client = our_client(pmcd, EIGHT)
    trace, pid, fetches = rig.scratch() / "trace", pmcd.pid(), 200
    tracer = rig.spawn(peers.require("strace", "strace"), "-qy", "-o", trace, "-p", pid)
    wait_for("strace", lambda: trace.exists() and trace.stat().st_size)
    client.fetch(fetches)
    stop(tracer, signal.SIGINT)
    calls: collections.Counter[str] = collections.Counter()
    for call, target in re.findall(r"^(\w+)\((?:\d+<([^>]*)>)?", trace.read_text("utf-8"), re.M):
        calls[f"{call} {target.partition(':[')[0].replace('anon_inode', 'counters')}".strip()] += 1
    for name, count in calls.most_common():
        report.value(name, count / fetches)
    reads = calls.pop("read counters", 0) / fetches
    talk = ("read pipe", "write pipe", "ppoll", "restart_syscall")
    others = sum(count for name, count in calls.items() if name not in talk)
    report.verdict(
        reads == ONLINE and others == 0,
        f"steady fetch: {reads:g} reads on {ONLINE} CPUs, {others} calls besides request and reply",
    )


def memory(rig: Rig, report: Report) -> None:
    """Resident memory after 1,000 fetches of 8 events."""
    sizes: dict[str, list[float]] = {"floor": [], "hwpapi": [], "perfevent": []}
    for _ in range(5):
        with Rig() as inner:
            here = rig.scratch()
            agents = our_agent(here, UNCACHED), peers.perfevent_agent(here, EIGHT)
            pmcd = Pmcd(inner, peers.floor_agent(here, ONLINE), *agents)
            peers.floor_client(pmcd, len(EIGHT), ONLINE).fetch(1000)
            our_client(pmcd, EIGHT).fetch(1000)
            peers.perfevent_client(pmcd, EIGHT).fetch(1000)
            for name, samples in sizes.items():
                samples.append(status_of(pmcd.pid(name), "VmRSS"))
    report.figure("floor", sizes["floor"], "kB")
    ours = report.figure("pmdapapi", sizes["hwpapi"], "kB")
    theirs = report.figure("pmdaperfevent", sizes["perfevent"], "kB")
    report.at_most("resident memory over pmdaperfevent's", ours / theirs, 1.1)


def idle(rig: Rig) -> Callable[[Report], None]:
    """An agent whose events have run out, watched for a minute.

    The minute passes while other rows run; the function returned gives the result.
    """
    pmcd = Pmcd(rig, our_agent(rig.scratch(), "[agent]\nauto_enable = 1\n"))
    pid = pmcd.pid()
    client = our_client(pmcd, EIGHT)
    tasks = Client(pmcd, metrics("percommand", EIGHT[:2]), 2, or_more=True).warm()
    if not 0 < perf_descriptors(pid) < counting_descriptors(pid):
        raise Failure("the agent counts without a perf descriptor or a BPF link")
    stop(client.process)
    stop(tasks.process)
    wait_for("the events to stop", lambda: counting_descriptors(pid) == 0)
    time.sleep(0.5)
    start, before = time.monotonic(), switches(pid)

    def finish(report: Report) -> None:
        time.sleep(max(0, start + IDLE_SECONDS - time.monotonic()))
        woken, held = switches(pid) - before, counting_descriptors(pid)
        text = f"{woken} wake-ups, {held} counters and BPF links"
        report.verdict(woken == held == 0, f"idle for {time.monotonic() - start:.0f} s: {text}")

    return finish


def crowd(rig: Rig, report: Report) -> None:
    """Clients that fetch 8 events at the same moments, 10 times a second."""
    failed = fetches = 0
    for age, config in (("1 ms (default)", ""), ("50 ms", "[agent]\ncache_age = 50msec\n")):
        pmcd = Pmcd(rig, our_agent(rig.scratch(), config))
        everyone = [our_client(pmcd, EIGHT) for _ in range(100)]
        reads: dict[int, list[float]] = {1: [], 10: [], 100: []}
        waits: list[float] = []
        for _ in range(3):
            for count, samples in reads.items():
                before = pmcd.number("papi.agent.reads")
                start = time.monotonic_ns() + 60_000_000
                for client in everyone[:count]:
                    client.ask(5, 100_000_000, start)
                batches = [client.answer() for client in everyone[:count]]
                samples.append((pmcd.number("papi.agent.reads") - before) / 5)
                failed += sum(batch.failed for batch in batches)
                fetches += 5 * count
            waits += [batch.median_ns for batch in batches]
        for count, samples in reads.items():
            report.figure(f"cache_age {age}, {count} asking: reads a round", samples)
        report.figure(f"cache_age {age}, 100 asking: a fetch", waits, "us", 1e3)
        growth = median(reads[100]) / median(reads[1])
        report.at_most(f"reads for 100 clients over those for 1, cache_age {age}", growth, 1)
    report.verdict(failed == 0, f"up to 100 clients: {failed} of {fetches:,} fetches failed")
