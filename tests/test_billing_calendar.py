"""Ten years of the subscription example, against dates that the standard library works out."""

from calendar import monthrange
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

import pytest

from stepwell.testing import Processes
from tests.support.examples import EXAMPLES

MONTHS = 120


def anniversary(start, months):
    year, month = start.year + months // 12, months % 12 + 1
    last_day = start.replace(year=year, month=month, day=monthrange(year, month)[1])
    # By way of UTC, a time that the clocks skip becomes one that exists.
    return last_day.astimezone(UTC).astimezone(start.tzinfo)


@pytest.mark.parametrize("days", [[0], [0, 3, 5, 7]], ids=["paid at once", "paid on day 7"])
@pytest.mark.parametrize(
    ("zone", "hour", "minute"),
    [
        ("Europe/Berlin", 2, 30),  # Skipped on 31 March 2030, and repeated on 31 October 2032.
        ("America/New_York", 23, 30),  # In UTC it is the next month.
        ("Australia/Lord_Howe", 0, 15),  # The clocks change by half an hour.
    ],
)
def test_ten_years_of_billing_from_31_january_fall_on_the_right_days(zone, hour, minute, days):
    start = datetime(2030, 1, 31, hour, minute, tzinfo=ZoneInfo(zone))
    # Adding days to an aware datetime keeps its wall-clock time.
    due = [anniversary(start, n) + timedelta(days=day) for n in range(MONTHS) for day in days]
    assert len({moment.utcoffset() for moment in due}) == 2
    a_month = [{"status": 402}] * (len(days) - 1) + [{"status": 200}]

    result = Processes(EXAMPLES / "subscription.yaml").run(
        "subscription",
        {"card": "visa", "price": Decimal("11.9"), "zone": zone, "months": MONTHS},
        outcomes={"charge": a_month * MONTHS},
        now=start.isoformat(),
    )

    charges = result.requests["charge"]
    sent = [start.astimezone(UTC) + charge.elapsed for charge in charges]
    assert sent == [moment.astimezone(UTC) for moment in due]
    assert result.output == {"total": "EUR 1428.00"}
    forms = [parse_qs(charge.body) for charge in charges]
    assert {form["amount"][0] for form in forms} == {"11.90"}
    assert len({form["order_id"][0] for form in forms}) == MONTHS
    assert len({charge.headers["idempotency-key"] for charge in charges}) == len(charges)
