import pytest

from stepwell_schema.near_miss import near_miss


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Quantity", "quantity"),
        ("dryrun", "dry_run"),
        ("dry-run", "dryRun"),
        ("ID", "id"),
        ("conditon", "condition"),
        ("ammount", "amount"),
        ("stauts", "status"),
        ("quantaty", "quantity"),
        ("item", "items"),
    ],
)
def test_a_slip_names_what_was_meant(typed, meant):
    assert near_miss(typed, ["other", meant], is_data_key=True) == meant


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("created_at", "updated_at"),
        ("tags", "tasks"),
        ("line2", "line1"),
        ("address2", "address"),
        ("amount", "amount"),
        ("car", "cat"),
    ],
)
def test_another_name_is_no_slip(typed, name):
    assert near_miss(typed, [name], is_data_key=True) is None


def test_a_short_name_that_is_not_a_key_of_data_can_be_missed_by_a_letter():
    assert near_miss("vra", ["if", "var"]) == "var"


def test_a_name_that_differs_by_case_alone_comes_before_one_that_is_a_letter_away():
    assert near_miss("Items", ["item", "items"]) == "items"


@pytest.mark.parametrize(("word", "name"), [("id ", "id"), ("Dry Run", "dry_run")])
def test_a_space_does_not_make_another_name(word, name):
    assert near_miss(word, [name], is_data_key=True) == name
