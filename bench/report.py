"""Medians with their spread, and the verdicts on the targets."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

Key = TypeVar("Key")
Samples = Sequence[float]

median = statistics.median


def interleave(rounds: int, takers: Mapping[Key, Callable[[], float]]) -> dict[Key, list[float]]:
    """One sample from each in every round, in an order that turns, so that drift is shared."""
    keys = list(takers)
    samples: dict[Key, list[float]] = {key: [] for key in keys}
    for turn in range(rounds):
        for index in range(len(keys)):
            key = keys[(turn + index) % len(keys)]
            samples[key].append(takers[key]())
    return samples


def quartiles(samples: Samples) -> tuple[float, float]:
    low, _, high = statistics.quantiles(samples, method="inclusive")
    return low, high


def minus(left: Samples, right: Samples) -> list[float]:
    return [a - b for a, b in zip(left, right, strict=True)]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


class Report:
    def __init__(self) -> None:
        self.verdicts: list[tuple[str, str]] = []

    def value(self, label: str, value: float, unit: str = "", tail: str = "") -> None:
        print(f"  {label:<58} {number(value):>9} {unit:<3} {tail}".rstrip(), flush=True)

    def figure(self, label: str, samples: Samples, unit: str = "", per: float = 1) -> float:
        """Prints the median, the quartiles and the number of samples; returns the median."""
        scaled = [sample / per for sample in samples]
        low, high = quartiles(scaled)
        spread = f"[{number(low)} .. {number(high)}] n={len(scaled)}"
        self.value(label, median(scaled), unit, spread)
        return median(scaled)

    def verdict(self, met: bool, text: str) -> None:
        self.verdicts.append(("met" if met else "MISSED", text))

    def at_most(self, what: str, value: float, limit: float) -> None:
        self.verdict(value <= limit, f"{what}: {number(value)} (at most {number(limit)})")

    def failed(self, text: str) -> None:
        self.verdicts.append(("FAILED", text))

    def summary(self) -> None:
        print("\nTargets")
        for word, text in self.verdicts:
            print(f"  {word:<7} {text}")
