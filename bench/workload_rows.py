"""What being watched once a second costs a CPU-bound and a switch-heavy workload."""

import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import peers
from cgroup_rows import populate, step, watch
from events import EIGHT, FOUR
from host_rows import our_client
from report import Report, interleave, median, quartiles
from rig import Client, Failure, Pmcd, Rig, our_agent

ROUNDS = 5
KINDS = ("spin", "switch")
Watcher = Callable[[Rig], Client | None]


def compare(
    report: Report, where: str, watchers: dict[str, Watcher], groups: Sequence[Path]
) -> None:
    steps: dict[tuple[str, str], list[float]] = {(k, name): [] for k in KINDS for name in watchers}

    def turn(name: str) -> float:
        # Counters cost whether they are read or not, so only one watcher exists at a time.
        with Rig() as rig:
            client = watchers[name](rig)
            if client:
                client.ask(len(KINDS), 1_000_000_000, time.monotonic_ns() + 500_000_000)
            for kind in KINDS:
                steps[kind, name].append(step(kind, 1, groups))
            if client and not client.whole(client.answer()):
                raise Failure(f"{name} did not count the workload")
        return 0

    interleave(ROUNDS, {name: functools.partial(turn, name) for name in watchers})
    for kind in KINDS:
        for name in watchers:
            report.figure(f"{kind}, {name}: a step", steps[kind, name], "ns")
        ours = steps[kind, "pmdapapi"]
        cost = 100 * (median(ours) / median(steps[kind, "unwatched"]) - 1)
        others = [steps[kind, name] for name in watchers if name not in ("unwatched", "pmdapapi")]
        best = min(others, key=median)
        # Equal costs would fail a comparison of medians every other time.
        report.verdict(
            quartiles(ours)[0] <= quartiles(best)[1],
            f"{kind}, {where}: {median(ours) / median(best):.3f} of the time under the best peer"
            f" (no slower, within the quartiles); {cost:+.1f}% on unwatched",
        )


def under_perf(rig: Rig, groups: Sequence[Path] = ()) -> None:
    peers.PerfStat(rig, FOUR if groups else EIGHT, 1000, groups)


def under_perfevent(rig: Rig) -> Client:
    return peers.perfevent_client(Pmcd(rig, peers.perfevent_agent(rig.scratch(), EIGHT)), EIGHT)


def under_ours(rig: Rig) -> Client:
    return our_client(Pmcd(rig, our_agent(rig.scratch(), peers.UNCACHED)), EIGHT)


def workloads(_: Rig, report: Report) -> None:
    """Workloads under 8 host-wide events."""
    watchers: dict[str, Watcher] = {
        "unwatched": lambda _: None,
        "pmdapapi": under_ours,
        "pmdaperfevent": under_perfevent,
        "perf stat": under_perf,
    }
    compare(report, "host-wide", watchers, ())


def workloads50(rig: Rig, report: Report) -> None:
    """Workloads under 4 events in 50 cgroups; every switch is from one of them to another."""
    parent, children = rig.cgroups(50)
    populate(rig, children)
    watchers: dict[str, Watcher] = {
        "unwatched": lambda _: None,
        "pmdapapi": lambda inner: watch(inner, parent, len(children))[1],
        "perf stat": lambda inner: under_perf(inner, children),
    }
    compare(report, "50 cgroups", watchers, children)
