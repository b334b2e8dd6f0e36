"""What the soak does to an agent: clients, stores, cgroups, processes, reloads and kills."""

import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from events import EIGHT, SEVENTEEN, metrics
from peers import require
from rig import AGENT, CPUS, Client, Failure, Pmcd, Rig
from rig import cgroup_name, cgroup_rules, our_agent, remove_cgroup, stop, wait_for

CUSTOM = {
    f"{event.name.lower()}_{cpu}": f"{event.perf_name}:cpu={cpu}"
    for event in EIGHT[:5]
    for cpu in CPUS[:2]
}
TASKS = ("perprocess", "perthread", "percommand")
METRICS = [
    *(name for scope in ("system", "percpu", "pernode") for name in metrics(scope, SEVENTEEN)),
    *(name for scope in ("cgroup", "proc") for name in metrics(scope, EIGHT) * 3),
    *(name for scope in TASKS for name in metrics(scope, EIGHT[:4])),
    *(f"papi.system.custom.{name}" for name in CUSTOM),
    *("papi.component.net.lo_rx_packets", "papi.component.net.lo_tx_bytes", "papi.metric"),
    *("papi.cgroup.container", "papi.cgroup.owner", "papi.perthread.exited", "papi.fleet"),
    *("papi.system.TOT_INS", "papi.percpu.msr.tsc", "papi.cgroup.events", "papi.proc.exited"),
    *("papi.event.state", "papi.event.coverage", "papi.control.status", "papi.agent.reads"),
]
ENTRIES = [
    *(event.ours("system") for event in SEVENTEEN),
    *(event.perf_name for event in EIGHT),
    *(f"{name}={spec}" for name, spec in CUSTOM.items()),
    *("cgroup.perf.PAGE_FAULTS", "proc.perf.TASK_CLOCK", "{page-faults,cpu-clock}", "TOT_CYC"),
    *(f"{scope}.perf.PAGE_FAULTS" for scope in TASKS),
    *("component.net.lo_rx_bytes", "l1d.replacement"),
    *("msr/tsc/", "page-fualts", "cpu/event=/", "{", "x=", "faults:cpu=99999"),
]
SETTINGS = [
    "[agent]\ncache_age = 0\n",
    "[agent]\nauto_enable = 2\nmultiplex = no\n",
    f"[agent]\ncpus = {CPUS[0]}\n",
    "[events]\nenable = page-faults, cgroup.perf.CPU_CLOCK\n",
    "[limits]\ndescriptors = 64\ncgroups = 3\n",
    "[cgroups]\nsource = perf\n",
    "[agent]\nkeep_ended = 1\n[processes]\nmatch = soak-sleep\n",
    "[agent]\ncache_age = soon\n",
    "[no such section\n",
    "",
]
COMMANDS = [
    ("stat", "-e", "{faults,cs},software/config=5,name=minor/", "--", "true"),
    ("stat", "-a", "-A", "-e", "cpu-clock,cs:u", "--", "true"),
    ("top", "-b", "-t", "0.05", "-s", "1", "threads"),
    ("jobs",),
    ("list", "fault"),
]
MOST = 8  # clients of a pmcd; cgroups; processes


class Site:
    """A pmcd with its agent and clients, and every PMID that it has given."""

    def __init__(self, rig: Rig, parent: Path) -> None:
        self.home = rig.scratch()
        self.rules = cgroup_rules(parent)
        self.pmcd = Pmcd(rig, our_agent(self.home, self.rules))
        self.pid = self.pmcd.pid()
        self.clients: list[subprocess.Popen[str]] = []
        self.pmids: dict[str, str] = {}
        self.pmcd.store("enable", ",".join(f"{name}={spec}" for name, spec in CUSTOM.items()))
        self.check_pmids()

    def check_alive(self) -> None:
        if self.pmcd.find() != self.pid:
            log = (self.home / "papi.log").read_text("utf-8", "replace")[-2000:]
            raise Failure(
                f"the agent ended unasked:\n{log}\n{self.pmcd.log.read_text('utf-8')[-800:]}"
            )

    def children(self) -> list[str]:
        return Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text("utf-8").split()

    def check_pmids(self) -> None:
        found = dict(
            re.findall(r"^(\S+) PMID: (\S+)", self.pmcd.run("pminfo", "-m", "papi").stdout, re.M)
        )
        lost = [name for name in self.pmids if name not in found]  # unlisted, but still to resolve
        if lost:
            found.update(
                re.findall(r"^(\S+) PMID: (\S+)", self.pmcd.run("pminfo", "-m", *lost).stdout, re.M)
            )
        for name, pmid in self.pmids.items():
            if found.get(name) != pmid:
                raise Failure(f"the PMID of {name} was {pmid} and is {found.get(name)}")
        if not found or len(set(found.values())) != len(found):
            raise Failure(f"{len(found)} names have {len(set(found.values()))} PMIDs")
        self.pmids = found

    def configure(self, settings: str) -> None:
        (self.home / "next.conf").write_text(self.rules + settings, "utf-8")
        (self.home / "next.conf").replace(self.home / "papi.conf")
        os.kill(self.pid, signal.SIGHUP)

    def enabled(self) -> set[str]:
        status = self.pmcd.run("pminfo", "-f", "papi.control.status").stdout
        return set(re.findall(r"([\w.]+)\(-1\)", status))

    def revive(self) -> None:
        def back() -> bool:
            if "Type" in self.pmcd.run("pminfo", "-d", "papi.agent.reads").stdout:
                return True
            # pmcd starts an agent again only once it has seen it go, so one signal may be early.
            # One that comes while the new agent is starting makes pmcd drop it.
            if self.pmcd.find() is None:
                self.pmcd.process.send_signal(signal.SIGHUP)
                time.sleep(0.1)
            return False

        wait_for("the agent to die", lambda: self.pmcd.find() != self.pid)
        wait_for("the agent to return", back)
        self.pid = self.pmcd.pid()
        self.check_pmids()

    def calm(self) -> None:
        """Undoes the settings and stores that keep events from counting."""
        self.configure("")
        self.pmcd.store("suspend", "0")
        self.pmcd.store("auto_enable", "120")


class Churn:
    """The actions.  One agent is killed again and again; the other never, so leaks add up."""

    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig = rig
        self.random = random.Random(seed)
        self.parent = rig.cgroups(0)[0]
        self.steady, self.killed = Site(rig, self.parent), Site(rig, self.parent)
        self.processes: dict[subprocess.Popen[str], Path] = {}
        self.serial = 0
        # A name of its own, or the agents would attach whatever else sleeps on this host.
        self.sleep = self.steady.home / "soak-sleep"
        self.sleep.symlink_to("/bin/sleep")
        self.witness = Client(self.steady.pmcd, ["papi.system.perf.PAGE_FAULTS"], 1)
        self.witnessed = 0

    def site(self) -> Site:
        return self.random.choice((self.steady, self.killed))

    def fetch(self) -> None:
        self.site().pmcd.run(
            "pminfo", "-fl", *self.random.sample(METRICS, self.random.randint(1, 20))
        )

    def sweep(self) -> None:
        self.site().pmcd.run("pmprobe", "papi")

    def command(self) -> None:
        """A run of `pcp papi`, which may well be refused just now."""
        words = [AGENT.with_name("pcp-papi"), *self.random.choice(COMMANDS)]
        environment = {**os.environ, **self.site().pmcd.env}
        result = subprocess.run(words, env=environment, capture_output=True, check=False)
        if result.returncode < 0:
            raise Failure(f"{words} was ended by signal {-result.returncode}")

    def read_twice(self) -> None:
        """A counter may start again, but only behind a fetch without a value."""
        for _ in range(2):
            self.witness.ask(1)
            batch = self.witness.answer()
            if not batch.failed and batch.total < self.witnessed:
                raise Failure(
                    f"a counter fell from {self.witnessed} to {batch.total} without a gap"
                )
            self.witnessed = batch.total

    def client(self) -> None:
        site = self.site()
        if self.random.randrange(MOST) < len(site.clients):
            leaver = site.clients.pop(self.random.randrange(len(site.clients)))
            stop(leaver, self.random.choice((signal.SIGTERM, signal.SIGKILL)))
        else:
            command = ["pmval", "-h", "unix:", "-t", "0.2", self.random.choice(METRICS)]
            site.clients.append(self.rig.spawn(*command, env=site.pmcd.env, quiet=True))

    def store(self) -> None:
        pick = self.random.choice
        entries = ",".join(self.random.sample(ENTRIES, self.random.randint(1, 4)))
        targets = [str(process.pid) for process in self.processes]
        targets += [cgroup_name(self.any_cgroup())]
        metric, value = pick(
            [("enable", entries)] * 6
            + [("disable", entries)] * 3
            + [("attach", pick(targets)), ("detach", pick(targets)), ("reset", "1")]
            + [("auto_enable", pick(("0", "1", "5", "120"))), ("multiplex", pick("01"))]
            + [("suspend", pick(("0", "1")))]
        )
        self.site().pmcd.run("pmstore", f"papi.control.{metric}", value)

    def any_cgroup(self) -> Path:
        """Every other one is named as a container is."""
        number = self.random.randrange(MOST)
        return self.parent / (f"c{number}" if number % 2 else f"crio-{number:064x}")

    def cgroup(self) -> None:
        path = self.any_cgroup()
        if not path.exists():
            path.mkdir()
            return
        for process in [process for process, home in self.processes.items() if home == path]:
            self.end(process)
        remove_cgroup(path)

    def end(self, process: subprocess.Popen[str]) -> None:
        del self.processes[process]
        stop(process, signal.SIGKILL)

    def process(self) -> None:
        if self.random.randrange(MOST) < len(self.processes):
            self.end(self.random.choice(list(self.processes)))
            return
        home = self.random.choice([self.parent, *sorted(self.parent.glob("c*[0-9]"))])
        process = self.rig.spawn("sh", "-c", f"while {self.sleep} 0.5; do :; done", quiet=True)
        (home / "cgroup.procs").write_text(str(process.pid), "utf-8")
        self.processes[process] = home
        for site in (self.steady, self.killed):
            site.pmcd.run("pmstore", "papi.control.attach", process.pid)

    def reload(self) -> None:
        self.site().configure(self.random.choice(SETTINGS))

    def kill(self) -> None:
        site = self.killed
        site.calm()
        event = self.random.choice(EIGHT)
        site.pmcd.store("enable", event.perf_name)
        before = site.enabled()
        if f"perf.{event.name}" not in before:
            raise Failure(f"{event.name} was enabled, but the status lists {before}")
        os.kill(site.pid, signal.SIGKILL)
        site.revive()
        wait_for(f"{before} to be enabled again", lambda: site.enabled() >= before, 5)

    def kill_in_write(self) -> None:
        """Defines an event, with strace set to kill the agent part of the way through the write."""
        site = self.killed
        site.calm()
        self.serial += 1
        entry = f"new{self.serial}=page-faults:u:cpu={CPUS[0]}"
        calls, nth = self.random.choice(
            (("fchmod", 1), ("fsync", 1), ("/^rename", 1), ("fsync", 2))
        )
        injection = f"inject={calls}:signal=KILL:when={nth}"
        trace = site.home / "trace"
        trace.write_bytes(b"")
        strace = require("strace", "strace")
        tracer = self.rig.spawn(strace, "-o", trace, "-p", site.pid, "-e", injection, quiet=True)
        wait_for("strace", lambda: trace.stat().st_size)
        if site.pmcd.run("pmstore", "papi.control.enable", entry).returncode == 0:
            raise Failure(f"the agent defined {entry} without reaching {calls}")
        stop(tracer)
        site.revive()
        # A name that was never answered for may take another id; the next must not take its.
        site.pmcd.store("enable", f"after{self.serial}=page-faults:k:cpu={CPUS[0]}")
        site.check_pmids()
        site.pmcd.store("disable", f"custom.after{self.serial}")
