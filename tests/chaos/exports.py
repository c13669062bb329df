"""An exported run passes as a test or says what was not recorded, and holds no secret."""

import tempfile
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from pathlib import Path

from stepwell.testing import Failure, InvalidTest, load_tests
from stepwell_engine.machine.state import SETTLED
from tests.chaos.bank import SECRET
from tests.chaos.checker import Finding

PASSED = "exported runs passed as tests"
EXPLAINED = "exported runs named what was not recorded"

_STRUCK = """
    SELECT DISTINCT root_id::text FROM stepwell.instances
        JOIN stepwell.logs ON instance_id = instances.id
    WHERE event = 'lease_lost' OR code IN ('only_once.interrupted', 'http.disconnected')
"""


def check(cluster, client, rows, most, dice):
    """Export a sample, and return the findings and the counts."""
    findings, counts = [], Counter({PASSED: 0, EXPLAINED: 0})
    for row in _sample(cluster, rows, dice)[:most]:
        export, name = client.export(row.id), f"the export of {row.process} {row.id}"
        with tempfile.TemporaryDirectory() as folder:
            failure = _failure(export.save(Path(folder)))
        if any(SECRET in text for text in (str(export.raw), failure or "")):
            findings.append(Finding("wrong", f"{name} holds a secret"))
        if export.passes != (failure is None):
            findings.append(Finding("wrong", f"{name} says passes={export.passes}: {failure}"))
        if not (export.passes or export.not_recorded):
            findings.append(Finding("wrong", f"{name} fails, and does not say why"))
        counts[PASSED if export.passes else EXPLAINED] += 1
    return findings, counts


def _sample(cluster, rows, dice):
    """Take from each process and ending in turn, and first the runs that a fault struck."""
    struck, kinds = {id for (id,) in cluster.sql(_STRUCK)}, defaultdict(list)
    roots = [row for row in rows if not row.parent_id and row.status in SETTLED]
    for row in sorted(dice.sample(roots, len(roots)), key=lambda row: row.id not in struck):
        if row.process not in ("tick", "probe"):
            kinds[row.process, row.status].append(row)
    return [row for row in chain(*zip_longest(*kinds.values())) if row]


def _failure(file):
    try:
        (case,) = load_tests(file)
        case.run()
    except (Failure, InvalidTest) as failure:
        return str(failure)
    return None
