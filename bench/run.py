#!/usr/bin/python3
"""Measures pmdapapi beside its peers, and says which targets it meets.

Figures are medians, with the quartiles and the number of samples.  A missed target is a result:
the exit status is 1 only if a row could not be measured.
"""

import argparse
import inspect
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bpf_rows
import cgroup_rows
import client_rows
import host_rows
import simulator_rows
import workload_rows
from report import Report
from rig import AGENT, CPUS, Failure, Rig, prepare

ROWS: list[Callable[[Rig, Report], None]] = [
    host_rows.fetch8,
    host_rows.fetch17,
    host_rows.cache,
    host_rows.sample,
    host_rows.syscalls,
    host_rows.memory,
    host_rows.crowd,
    client_rows.stat,
    cgroup_rows.cgroups,
    bpf_rows.cgroups5000,
    bpf_rows.threads,
    bpf_rows.switches,
    cgroup_rows.units,
    simulator_rows.cpus,
    simulator_rows.interrupts,
    simulator_rows.containers,
    simulator_rows.node,
    simulator_rows.ready,
    workload_rows.workloads,
    workload_rows.workloads50,
]
TROUBLE = (Failure, OSError, subprocess.SubprocessError)


def title(row: Callable[..., object]) -> str:
    return f"{row.__name__}: {(inspect.getdoc(row) or '').splitlines()[0]}"


def describe_machine() -> None:
    lines = Path("/proc/cpuinfo").read_text("utf-8").splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    print(subprocess.check_output([AGENT, "--version"], text=True).strip())
    print(
        f"{len(CPUS)} CPUs, {(models or [platform.machine()])[0]}, Linux {platform.release()},",
        f"load {os.getloadavg()[0]:.2f}",
    )


def measure(chosen: list[str], report: Report) -> None:
    with Rig() as background:
        finish_idle = host_rows.idle(background) if "idle" in chosen else None
        for row in ROWS:
            if row.__name__ in chosen:
                print(f"\n{title(row)}", flush=True)
                try:
                    with Rig() as rig:
                        row(rig, report)
                except TROUBLE as error:
                    report.failed(f"{row.__name__}: {error}")
        if finish_idle:
            finish_idle(report)


def main() -> int:
    every: list[Callable[..., object]] = [*ROWS, host_rows.idle]
    names = [row.__name__ for row in every]
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {title(row)}" for row in every),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="default: all")
    chosen = parser.parse_args().rows or names
    for name in set(chosen) - set(names):
        parser.error(f"no row is called {name}; there are: {' '.join(names)}")
    report, start = Report(), time.monotonic()
    try:
        prepare()
        describe_machine()
        measure(chosen, report)
    except TROUBLE as error:
        report.failed(str(error))
    report.summary()
    print(f"\nTook {time.monotonic() - start:.0f} s.")
    return int(any(word == "FAILED" for word, _ in report.verdicts))


if __name__ == "__main__":
    sys.exit(main())
