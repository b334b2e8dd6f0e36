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
from rig import counting_descriptors, descriptors, pcp_path, prepare, status_of, stop, wait_for

CHECKPOINTS = 10
STALL_SECONDS = 30  # an agent can be slow in every answer without pmcd timing it out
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
        churn.command: 8,
        churn.sweep: 2,
        churn.kill: 2,
        churn.kill_in_write: 1,
    }
    yield from weights
    while True:
        yield churn.random.choices(list(weights), list(weights.values()))[0]


class Logger:
    """pmlogger on a pmcd whose agent keeps dying."""

    def __init__(self, rig: Rig, site: Site) -> None:
        self.rig = rig
        self.site = site
        self.archives: list[Path] = []
        names = [name for view in ("percpu", "cgroup", "proc") for name in metrics(view, EIGHT[:2])]
        lines = "\n".join([*names, "papi.system.custom", "papi.event.state", "papi.agent"])
        (site.home / "logger.conf").write_text(
            f"log mandatory on 500 msec {{\n{lines}\n}}\n", "utf-8"
        )
        self.process = self.start()

    def start(self) -> subprocess.Popen[str]:
        home = self.site.home
        archive = home / f"archive{len(self.archives)}"
        process = self.rig.spawn(
            pcp_path("PCP_BINADM_DIR") / "pmlogger",
            *("-h", "unix:", "-c", home / "logger.conf", "-l", home / "logger.log", archive),
            env={**self.site.pmcd.env, "PMLOGGER_LOCAL": "1"},
            quiet=True,
        )
        wait_for("pmlogger", archive.with_suffix(".index").exists)
        self.archives.append(archive)
        return process

    def keep_up(self) -> None:
        """pmlogger gives up on any agent that dies while it is asked for names or instances."""
        if self.process.poll() is not None:
            log = (self.site.home / "logger.log").read_text("utf-8")
            agent_gone = re.search("No PMCD agent|IPC protocol failure", log[-500:])
            if not agent_gone or "has changed" in log:
                raise Failure(f"pmlogger has ended:\n{log[-1000:]}")
            self.process = self.start()

    def finish(self) -> bool:
        stop(self.process, signal.SIGINT)
        complaints, values = "", 0
        for archive in self.archives:
            # Without -w, a counter that starts again from zero after its gap counts as a wrap.
            command = ["pmlogcheck", "-w", str(archive)]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            complaints += result.stdout + result.stderr + ("failed" if result.returncode else "")
            values += subprocess.check_output(["pmdumplog", archive]).count(b" value ")
        detail = f"{values} values in {len(self.archives)} {complaints[:2000]}".strip()
        return check("the archives pass pmlogcheck", not complaints and values > 0, detail)


def at_rest(churn: Churn) -> tuple[int, int]:
    """Descriptors and kilobytes of private memory, once all demand has been taken away."""
    site = churn.steady
    while churn.processes:
        churn.end(next(iter(churn.processes)))
    while site.clients:
        stop(site.clients.pop())
    site.calm()
    site.pmcd.store("reset", "1")
    wait_for("every counter to be closed", lambda: counting_descriptors(site.pid) == 0)
    wait_for("the components to end", lambda: not site.children())
    site.check_pmids()
    return len(descriptors(site.pid)), status_of(site.pid, "RssAnon")


def check(what: str, good: bool, detail: str) -> bool:
    print(f"{what}: {'ok' if good else 'FAILED'} ({detail})")
    return good


def soak(rig: Rig, seconds: float, rate: float, seed: int) -> bool:
    churn = Churn(rig, seed)
    sites = churn.steady, churn.killed
    logger = Logger(rig, churn.killed)
    done: collections.Counter[str] = collections.Counter()
    rests: list[tuple[int, int]] = []
    upcoming, start = actions(churn), time.monotonic()
    for part in range(1, CHECKPOINTS + 1):
        while True:
            action, began = next(upcoming), time.monotonic()
            try:
                action()
            finally:
                for site in sites:
                    site.check_alive()
            if time.monotonic() - began > STALL_SECONDS:
                raise Failure(f"{action.__name__} took {time.monotonic() - began:.0f} s")
            logger.keep_up()
            done[action.__name__] += 1
            time.sleep(1 / rate)
            if time.monotonic() - start > seconds * part / CHECKPOINTS:
                break
        rests.append(at_rest(churn))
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
        logger.finish(),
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
