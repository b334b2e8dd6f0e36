"""What each event truly is on the simulated machines, taken from the vendors' manuals."""

# An event is a weighted sum of codes.
Terms = dict[int, int]

SOFTWARE: dict[str, Terms] = {
    "perf.CPU_CLOCK": {0: 1},
    "perf.PAGE_FAULTS": {2: 1},
    "perf.CONTEXT_SWITCHES": {3: 1},
}

INTEL: dict[str, Terms] = {
    "TOT_INS": {0xC0: 1},
    "TOT_CYC": {0x3C: 1},
    "REF_CYC": {0x300: 1},
    "BR_INS": {0xC4: 1},
    "BR_CN": {0x1C4: 1},
    "BR_NTK": {0x10C4: 1},
    "BR_MSP": {0x1C5: 1},
    "BR_TKN": {0x1C4: 1, 0x10C4: -1},
    "BR_PRC": {0x1C4: 1, 0x1C5: -1},
    "LD_INS": {0x81D0: 1},
    "SR_INS": {0x82D0: 1},
    "LST_INS": {0x81D0: 1, 0x82D0: 1},
    "L1_DCM": {0x151: 1},
    "L3_TCA": {0x4F2E: 1},
    "L3_TCM": {0x412E: 1},
    "perf.CYCLES": {0x3C: 1},
    "perf.INSTRUCTIONS": {0xC0: 1},
    "perf.BRANCH_MISSES": {0xC5: 1},
}

# Where PAPI has no table, these presets are the kernel's generic events.
HYBRID: dict[str, Terms] = {
    name: INTEL[name]
    for name in INTEL
    if name in ("TOT_INS", "TOT_CYC", "REF_CYC", "BR_INS") or name.startswith("perf.")
} | {"BR_MSP": {0xC5: 1}}

AMD: dict[str, Terms] = {
    "TOT_INS": {0xC0: 1},
    "TOT_CYC": {0x76: 1},
    "BR_INS": {0xC2: 1},
    "BR_MSP": {0xC3: 1},
    "BR_TKN": {0xC4: 1},
    "perf.CACHE_REFERENCES": {0xFF60: 1},
    "perf.CACHE_MISSES": {0x964: 1},
}


def questions(event: str, table: dict[str, Terms]) -> list[tuple[str, int]]:
    """The simulator's commands for an event such as "user.TOT_INS", each with its weight."""
    mode, _, name = event.partition(".")
    if mode not in ("user", "kernel"):
        mode, name = "all", event
    pmus, terms = ("software", SOFTWARE[name]) if name in SOFTWARE else ("cpu*", table[name])
    return [(f"truth {pmus} {code} {mode}", weight) for code, weight in terms.items()]
