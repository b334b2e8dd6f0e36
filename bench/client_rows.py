"""What `pcp papi stat` adds to a command."""

import functools
import os
import subprocess
import time
from collections.abc import Mapping

from peers import require
from report import Report, interleave, minus
from rig import AGENT, Argument, Failure, Pmcd, Rig, our_agent


def wall_time(env: Mapping[str, str], *command: Argument) -> float:
    began = time.perf_counter()
    result = subprocess.run([str(word) for word in command], env=env, capture_output=True, check=False)
    took = time.perf_counter() - began
    if result.returncode != 0 or (len(command) > 1 and b"task-clock" not in result.stderr):
        raise Failure(f"{command[0]} did not count: {result.stderr!r}")
    return took


def stat(rig: Rig, report: Report) -> None:
    """The time that stat adds to `true`, with perf's usual events."""
    here = rig.scratch()
    pmcd = Pmcd(rig, our_agent(here, ""))
    (here / ".pcp").mkdir()
    (here / ".pcp/bin").symlink_to(AGENT.parent)
    env = {**os.environ, **pmcd.env, "HOME": str(here)}
    del env["PCP_DERIVED_CONFIG"]
    commands: dict[str, list[Argument]] = {
        "perf stat": [require("perf", "linux-perf"), "stat", "-x,", "true"],
        "pcp papi stat": ["pcp", "papi", "stat", "-x,", "true"],
        "pcp-papi stat, without pcp(1)'s script": [AGENT.parent / "pcp-papi", "stat", "-x,", "true"],
    }
    takers = {name: functools.partial(wall_time, env, *words) for name, words in commands.items()}
    times = interleave(101, {"true": functools.partial(wall_time, env, "true"), **takers})
    perf, ours, direct = (
        report.figure(f"{name} adds", minus(times[name], times["true"]), "ms", 1e-3)
        for name in commands
    )
    report.at_most("stat: time added to `true`, over perf stat's", ours / perf, 1.5)
    report.at_most("stat: the same without pcp(1)", direct / perf, 1.5)
