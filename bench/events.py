"""The events that are measured, as each tool spells them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Event:
    name: str
    kernel_name: str
    perf_name: str
    modes: tuple[str, ...] = ()  # those that mean something
    mode: str = ""

    def ours(self, scope: str) -> str:
        return ".".join(filter(None, ("papi", scope, self.mode, "perf", self.name)))

    def libpfm(self) -> str:
        return f"perf::PERF_COUNT_SW_{self.kernel_name}" + (f":{self.mode[0]}" if self.mode else "")


BOTH = ("user", "kernel")
EIGHT = [
    Event("PAGE_FAULTS", "PAGE_FAULTS", "page-faults", BOTH),
    Event("CONTEXT_SWITCHES", "CONTEXT_SWITCHES", "context-switches", ("kernel",)),
    Event("CPU_MIGRATIONS", "CPU_MIGRATIONS", "cpu-migrations", ("kernel",)),
    Event("MINOR_FAULTS", "PAGE_FAULTS_MIN", "minor-faults", BOTH),
    Event("MAJOR_FAULTS", "PAGE_FAULTS_MAJ", "major-faults", BOTH),
    Event("CPU_CLOCK", "CPU_CLOCK", "cpu-clock"),
    Event("TASK_CLOCK", "TASK_CLOCK", "task-clock"),
    Event("CGROUP_SWITCHES", "CGROUP_SWITCHES", "cgroup-switches", ("kernel",)),
]
SEVENTEEN = EIGHT + [replace(event, mode=mode) for event in EIGHT for mode in event.modes]
FIVE = EIGHT[:5]  # all the software events that the node exporter counts
FOUR = EIGHT[:3] + EIGHT[5:6]


def metrics(scope: str, events: list[Event]) -> list[str]:
    return [event.ours(scope) for event in events]
