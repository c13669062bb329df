"""What a `rules` action shares with its process: exact numbers, and the clock."""

import json
from decimal import Decimal

from tests.rules.builders import put, rule, var

PROCESS = """
tasks:
  - {id: wait, action: {type: delay, for: 2h}, switch: next}
  - id: price
    action:
      type: rules
      name: price
      input: {data: {id: 12345678901234567890123, rate: 0.12345678901234567890123}}
      result_schema: {type: object, additionalProperties: true}
    output: "$: self.result"
    switch: end
output: "$: outputs.price"
"""


def test_a_ruleset_keeps_long_numbers_and_reads_the_clock_of_the_process(load, tmp_path):
    writes = {"data.at": {"now": []}, "data.twice": {"*": [var("data.rate"), 2]}}
    file = tmp_path / "price.json"
    file.write_text(json.dumps({"name": "price", "rules": [rule(put("t", writes))]}))
    assert load(PROCESS, rulesets=file).run("p", now="2031-01-01T00:00:00Z").output == {
        "id": 12345678901234567890123,
        "rate": Decimal("0.12345678901234567890123"),
        "twice": Decimal("0.24691357802469135780246"),
        "at": "2031-01-01T02:00:00Z",
    }
