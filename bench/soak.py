#!/usr/bin/python3
"""Keeps two agents under random churn for a set time, and checks that they hold up."""

import argparse
import collections
import random
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from churn import Churn, Site
from events import EIGHT, metrics
from rig import Failure, Rig
from rig import descriptors, pcp_path, perf_descriptors, prepare, status_of, stop, wait_for

CHECKPOINTS = 10
GROWTH_LIMIT_KB = 256  # over the second half: the heap moves in steps of 128 kB


def actions(churn: Churn) -> Iterator[Callable[[], None]]:
    """Each kind once, so that the shortest run has them all, and then at random."""
    weights = {
        churn.cgroup: 20,
        churn.process: 20,
        churn.client: 30,
        churn.store: 50,
        churn.fetch: 50,
        churn.read_twice: 30,
        churn.reload: 8,
        churn.sweep: 2,
        churn.kill: 2,
        churn.kill_in_write: 1,
    }
    yield from weights
    while True:
        yield churn.random.choices(list(weights), list(weights.values()))[0]


def start_logger(rig: Rig, site: Site) -> tuple[subprocess.Popen[str], Path]:
    names = [name for scope in ("percpu", "cgroup", "proc") for name in metrics(scope, EIGHT[:2])]
    names += ["papi.system.custom", "papi.event.state", "papi.agent"]
    config, archive = site.home / "logger.conf", site.home / "archive"
    config.write_text(f"log mandatory on 500 msec {{\n{chr(10).join(names)}\n}}\n", "utf-8")
    command = [pcp_path("PCP_BINADM_DIR") / "pmlogger", "-h", "unix:", "-c", config]
    command += ["-l", site.home / "logger.log", archive]
    env = {**site.pmcd.env, "PMLOGGER_LOCAL": "1"}
    logger = rig.spawn(*map(str, command), env=env, quiet=True)
    wait_for("pmlogger", archive.with_suffix(".index").exists)
    return logger, archive


def at_rest(site: Site) -> tuple[int, int]:
    """Descriptors and kilobytes of private memory, once all demand has been taken away."""
    while site.clients:
        stop(site.clients.pop())
    site.calm()
    site.pmcd.store("reset", "1")
    wait_for("every counter to be closed", lambda: perf_descriptors(site.pid) == 0)
    site.check_pmids()
    return len(descriptors(site.pid)), status_of(site.pid, "RssAnon")


def check(what: str, good: bool, detail: str) -> bool:
    print(f"{what}: {'ok' if good else 'FAILED'} ({detail})")
    return good


def check_archive(logger: subprocess.Popen[str], archive: Path) -> bool:
    running = logger.poll() is None
    stop(logger, signal.SIGINT)
    # Without -w, a counter that starts again from zero after its gap is reported as a wrap.
    result = subprocess.run(
        ["pmlogcheck", "-w", archive], capture_output=True, text=True, check=False
    )
    complaints = result.stdout + result.stderr
    dump = subprocess.check_output(
        ["pmdumplog", archive, "papi.percpu.perf.PAGE_FAULTS"], text=True
    )
    values = dump.count(" value ")
    if not running:
        complaints += archive.with_name("logger.log").read_text("utf-8")[-1000:]
    good = running and result.returncode == 0 and not complaints and values > 0
    return check(
        "the archive passes pmlogcheck", good, f"{values} values of a metric {complaints}".strip()
    )


def soak(rig: Rig, seconds: float, rate: float, seed: int) -> bool:
    churn = Churn(rig, seed)
    sites = churn.steady, churn.killed
    logger, archive = start_logger(rig, churn.killed)
    done: collections.Counter[str] = collections.Counter()
    rests: list[tuple[int, int]] = []
    upcoming, start = actions(churn), time.monotonic()
    for part in range(1, CHECKPOINTS + 1):
        while True:
            action = next(upcoming)
            try:
                action()
            finally:
                for site in sites:
                    site.check_alive()
            done[action.__name__] += 1
            time.sleep(1 / rate)
            if time.monotonic() - start > seconds * part / CHECKPOINTS:
                break
        rests.append(at_rest(churn.steady))
        print(
            f"# {time.monotonic() - start:5.0f} s: {done.total()} actions;",
            f"at rest {rests[-1][0]} descriptors, {rests[-1][1]} kB",
            flush=True,
        )
    print("#", ", ".join(f"{name} {count}" for name, count in done.items()))

    churn.killed.check_pmids()
    held, sizes = zip(*rests[CHECKPOINTS // 2 - 1 :])
    logs = "".join(site.pmcd.log.read_text("utf-8") for site in sites)
    timeouts = re.findall(r".*(?:timeout|timed out).*", logs, re.I)
    kills = done["kill"] + done["kill_in_write"]
    results = [
        check("descriptors stay flat", len(set(held)) == 1, f"{min(held)} to {max(held)}"),
        check(
            "memory stays flat",
            sizes[-1] - sizes[0] <= GROWTH_LIMIT_KB,
            f"{sizes[-1] - sizes[0]:+} kB in the second half",
        ),
        check("pmcd never timed an agent out", not timeouts, "; ".join(timeouts) or "by its logs"),
        check("no PMID changed", kills > 0, f"{len(churn.killed.pmids)} names, {kills} kills"),
        check_archive(logger, archive),
    ]
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--rate", type=float, default=15, help="most actions a second (default 15)")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    options = parser.parse_args()
    if options.seconds <= 0 or options.rate <= 0:
        parser.error("the time and the rate must be above 0")
    print(f"# seed {options.seed}", flush=True)
    try:
        prepare()
        with Rig() as rig:
            return 0 if soak(rig, options.seconds, options.rate, options.seed) else 1
    except (Failure, OSError, subprocess.SubprocessError) as error:
        print(f"FAILED: {error}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
