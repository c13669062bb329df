"""Prints the figures of a repeated measurement, each as its median with the least and the most."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

import click

Figures = dict[str, float]
"""What one round measured. Each name ends in its unit."""

rounds_option = click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def with_spread(values: list[float]) -> str:
    median, least, most = map(rounded, (statistics.median(values), min(values), max(values)))
    return f"{median} ({least} to {most})"


def report(rounds: Iterable[Figures]) -> Figures:
    """Print a line for each figure, and return the medians."""
    samples: dict[str, list[float]] = defaultdict(list)
    for figures in rounds:
        for name, value in figures.items():
            samples[name].append(value)
    width = max(map(len, samples))
    for name, values in samples.items():
        print(f"{name:{width}}  {with_spread(values)}", flush=True)
    return {name: statistics.median(values) for name, values in samples.items()}
