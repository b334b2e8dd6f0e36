"""What the benchmark and the soak stand on: private pmcds, clients, cgroups, a view of /proc.

Each thing is registered with a Rig, which takes it down again however the run ends.
"""

import contextlib
import functools
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BUILD = TOP / os.environ.get("BUILD", "build")
AGENT = TOP / os.environ.get("OUT", ".") / "pmdapapi"
CPUS = sorted(os.sched_getaffinity(0))

Argument = str | Path | int | float


class Failure(Exception):
    """The run cannot go on, or what it saw is wrong."""


def prepare() -> None:
    """Checks the rights and raises the limits of this process, for its children to inherit."""
    if os.geteuid() != 0:
        raise Failure("this needs root, to count host-wide and to make cgroups")
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    os.environ.update(LC_ALL="C", PCP_DERIVED_CONFIG="")


@functools.cache
def pcp_path(key: str) -> Path:
    for line in Path(os.environ.get("PCP_CONF", "/etc/pcp.conf")).read_text("utf-8").splitlines():
        if line.startswith(key + "="):
            return Path(line.partition("=")[2].strip("\"'"))
    raise Failure(f"pcp.conf does not set {key}")


def wait_for(what: str, condition: Callable[[], object], seconds: float = 20) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what} after {seconds:g} s")
        time.sleep(0.01)


def status_of(pid: int, key: str, task: str = "") -> int:
    for line in Path(f"/proc/{pid}/{task}/status").read_text("utf-8").splitlines():
        if line.startswith(key + ":"):
            return int(line.split()[1])
    raise Failure(f"process {pid} has ended")


def cpu_time(pid: int) -> int:
    """Nanoseconds on a CPU, of all threads.  The clock's id is clock_getcpuclockid()'s."""
    return time.clock_gettime_ns((~pid << 3) | 2)


def switches(pid: int) -> int:
    """How often any thread has left a CPU: this moves with every wake-up."""
    return sum(
        status_of(pid, kind + "voluntary_ctxt_switches", f"task/{task}")
        for task in os.listdir(f"/proc/{pid}/task")
        for kind in ("", "non")
    )


def descriptors(pid: int) -> list[str]:
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def perf_descriptors(pid: int) -> int:
    return descriptors(pid).count("anon_inode:[perf_event]")


def counting_descriptors(pid: int) -> int:
    """Counters, and the links that attach BPF programs."""
    return perf_descriptors(pid) + descriptors(pid).count("anon_inode:bpf_link")


def stop(process: subprocess.Popen[str], how: int = signal.SIGTERM) -> None:
    process.send_signal(how)
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    for stream in (process.stdin, process.stdout):
        if stream:
            with contextlib.suppress(BrokenPipeError):
                stream.close()


def cgroup_root() -> Path:
    """Where the perf_event controller is: a v1 hierarchy that has it, or else v2."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text("utf-8").splitlines()]
    found = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
    found += [m[1] for m in mounts if m[2] == "cgroup2"]
    if not found:
        raise Failure("no cgroup hierarchy with the perf_event controller is mounted")
    return Path(found[0])


def remove_cgroup(path: Path) -> None:
    def gone() -> bool:
        with contextlib.suppress(OSError):
            path.rmdir()
        return not path.exists()

    for child in [child for child in path.iterdir() if child.is_dir()]:
        remove_cgroup(child)
    wait_for(f"{path} to empty", gone)


class Rig(contextlib.ExitStack):
    """A scratch directory, and the processes and cgroups that go with it."""

    def __init__(self) -> None:
        super().__init__()
        self.directory = Path(tempfile.mkdtemp(prefix="pmdapapi-bench."))
        self.directory.chmod(0o755)
        self.callback(shutil.rmtree, self.directory)

    def scratch(self) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.directory))
        path.chmod(0o755)
        return path

    def spawn(
        self, *command: Argument, env: Mapping[str, str] | None = None, quiet: bool = False
    ) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if quiet else subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            text=True,
        )
        self.callback(stop, process)
        return process

    def cgroups(self, count: int) -> tuple[Path, list[Path]]:
        """A parent and its children, too deep for another agent's default rules to select."""
        top = cgroup_root() / self.directory.name
        if not top.exists():
            top.mkdir()
            self.callback(remove_cgroup, top)
        parent = top / f"of{count}"
        children = [parent / f"c{index}" for index in range(count)]
        for path in [parent, *children]:
            path.mkdir()
        return parent, children


def cgroup_name(path: Path) -> str:
    return f"/{path.relative_to(cgroup_root())}"


def cgroup_rules(parent: Path) -> str:
    return f"[cgroups]\ndepth = 0\ncontainers = no\ninclude = {cgroup_name(parent)}/*\n"


@dataclass
class Agent:
    """An agent's line in pmcd.conf, and its part of the namespace."""

    name: str
    domain: int
    command: Sequence[Argument]
    probe: str  # a name that resolves once the agent is up
    root: str
    subtree: str = ""
    wrapper: Sequence[Argument] = ()  # a command that ends by executing the agent


def our_agent(directory: Path, config: str) -> Agent:
    """pmdapapi, with its papi.conf, papi.log and state in the directory."""
    (directory / "papi.conf").write_text(config, "utf-8")
    command: list[Argument] = [AGENT, "-d", 400, "-l", directory / "papi.log"]
    command += ["-c", directory / "papi.conf", "-s", directory / "state"]
    return Agent("hwpapi", 400, command, "papi.available.version", "papi 400:*:*")


class Pmcd:
    """A private pmcd on a Unix socket."""

    def __init__(self, rig: Rig, *agents: Agent) -> None:
        self.rig = rig
        self.agents = {agent.name: agent for agent in agents}
        self.directory = here = rig.scratch()
        self.log = here / "pmcd.log"
        self.env = {
            "PMCD_SOCKET": str(here / "socket"),
            "PMCD_PORT": "0",  # so that no client falls back to the system's pmcd
            "PCP_RUN_DIR": str(here),
            "PCP_TMP_DIR": str(here),
        }
        lines = []
        for agent in agents:
            words = [*agent.wrapper, *agent.command]
            lines.append(f"{agent.name} {agent.domain} pipe binary {' '.join(map(str, words))}\n")
        (here / "pmcd.conf").write_text("".join(lines), "utf-8")
        roots = "".join(f"{agent.root}\n" for agent in agents)
        subtrees = "".join(agent.subtree for agent in agents)
        (here / "root").write_text(f"root {{\n{roots}}}\n{subtrees}", "utf-8")
        (here / "config/pmda").mkdir(parents=True)  # where agents keep their instance caches
        (here / "config/pmda").chmod(0o1777)
        started = time.monotonic()
        self.process = rig.spawn(
            pcp_path("PCP_BINADM_DIR") / "pmcd",
            *("-f", "-A", "-U", "root", "-i", "127.0.0.1", "-c", here / "pmcd.conf"),
            *("-n", here / "root", "-s", here / "socket", "-l", self.log),
            env={**self.env, "PCP_VAR_DIR": str(here)},
            quiet=True,
        )
        wait_for("pmcd's socket", (here / "socket").exists)
        wait_for("pmcd", lambda: self.run("pminfo", "-m", agents[0].probe).returncode == 0)
        self.ready_seconds = time.monotonic() - started

    def find(self, name: str = "hwpapi") -> int | None:
        """The pid of an agent, if it is running; the newest, if one that pmcd dropped lingers."""
        program = str(self.agents[name].command[0]).encode()
        pid = self.process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text("utf-8").split()[::-1]:
            with contextlib.suppress(OSError):
                if Path(f"/proc/{child}/cmdline").read_bytes().split(b"\0")[0] == program:
                    return int(child)
        return None

    def pid(self, name: str = "hwpapi") -> int:
        pid = self.find(name)
        if pid is None:
            raise Failure(f"the agent {name} is not running:\n{self.log.read_text('utf-8')}")
        return pid

    def run(self, tool: str, *arguments: Argument) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [tool, "-h", "unix:", *map(str, arguments)],
            env={**os.environ, **self.env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def store(self, metric: str, value: str) -> None:
        result = self.run("pmstore", f"papi.control.{metric}", value)
        if result.returncode != 0:
            raise Failure(f"storing {value} failed: {result.stdout}")

    def number(self, metric: str) -> int:
        words = self.run("pmprobe", "-v", metric).stdout.split()
        if len(words) != 3 or words[1] != "1":
            raise Failure(f"no single value: {' '.join(words)}")
        return int(words[2])


@dataclass
class Batch:
    """A line of the fetch driver's output."""

    median_ns: int
    failed: int
    values: int
    total: int


class Client:
    """The fetch driver, connected to a pmcd."""

    def __init__(
        self, pmcd: Pmcd, metrics: Sequence[str], values: int, or_more: bool = False
    ) -> None:
        self.or_more = or_more
        self.metrics = metrics
        self.values = values
        self.process = pmcd.rig.spawn(BUILD / "bench/fetch", *metrics, env=pmcd.env)

    def ask(self, count: int, period_ns: int = 0, start_ns: int = 0) -> None:
        print(count, period_ns, start_ns, file=self.process.stdin, flush=True)

    def answer(self) -> Batch:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise Failure(f"the client of {self.metrics[0]} has ended")
        return Batch(*map(int, line.split()))

    def whole(self, batch: Batch) -> bool:
        enough = batch.values >= self.values if self.or_more else batch.values == self.values
        return batch.failed == 0 and enough and batch.total > 0

    def warm(self) -> "Client":
        """Fetches until every counter has started, and a few times more."""

        def counting() -> bool:
            self.ask(1)
            return self.whole(self.answer())

        wait_for(f"{self.values} values of {self.metrics[0]} and the rest", counting, 30)
        self.fetch(3)
        return self

    def fetch(self, count: int = 1) -> int:
        """The median nanoseconds of a fetch.  One that lacks a value is not worth timing."""
        self.ask(count)
        batch = self.answer()
        if not self.whole(batch):
            raise Failure(f"expected {self.values} values of {self.metrics[0]}...: {batch}")
        return batch.median_ns
