"""The long run, as `make chaos` starts it."""

import random
import statistics
import sys
import tempfile
from pathlib import Path

import click

from tests.chaos.checker import KINDS
from tests.chaos.cluster import running_cluster
from tests.chaos.run import plan, run

RESUME_WITHIN_S = 20


@click.command(context_settings={"show_default": True})
@click.option(
    "--seed", type=int, help="Gives the same faults and orders, though not the same races."
)
@click.option("--faults", type=click.IntRange(0), default=200, help="At least this many.")
@click.option("--instances", type=click.IntRange(0), default=10_000, help="At least this many.")
@click.option("--lease-ms", type=click.IntRange(1000), default=3000)
@click.option("--orders-per-s", type=click.FloatRange(1), default=6)
@click.option("--exported", type=click.IntRange(0), default=500, help="At most this many runs.")
def main(seed, faults, instances, lease_ms, orders_per_s, exported):
    seed = random.randrange(10**9) if seed is None else seed
    click.echo(f"seed {seed}")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_cluster(Path(folder), seed=seed, lease_ms=lease_ms) as cluster,
    ):
        report = run(
            cluster,
            plan(seed, faults),
            seed=seed,
            orders_per_s=orders_per_s,
            instances=instances,
            patience_s=RESUME_WITHIN_S,
            always_hold=False,
            exported=exported,
            say=click.echo,
        )
        if report.findings:
            click.echo(cluster.stack.output())

    click.echo(f"\n{'seconds to resume':22}{'times':>6}{'median':>8}{'most':>6}")
    for name, times in sorted(report.resumed_s.items()):
        click.echo(f"{name:22}{len(times):6}{statistics.median(times):8.1f}{max(times):6.1f}")
    click.echo(f"\nseed {seed}, {sum(map(len, report.resumed_s.values()))} faults")
    for name, count in {**report.counts, **report.exports}.items():
        click.echo(f"{count:7} {name}")
    for kind in KINDS:
        texts = [finding.text for finding in report.findings if finding.kind == kind]
        click.echo("\n        ".join([f"{len(texts):7} {kind}", *texts[:20]]))
    sys.exit(1 if report.findings else 0)


if __name__ == "__main__":
    main()
