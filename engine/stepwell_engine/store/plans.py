"""Lets Postgres keep the plan of a statement that runs often."""


def array(name: str, member: str = "uuid") -> str:
    """Write a parameter that is an array, so that the planner cannot see its length.

    A plan for any length expects ten members. One for a shorter array looks so much cheaper that
    Postgres would plan the statement anew each time, which takes longer than running it.
    """
    return f"(SELECT %({name})s::{member}[])::{member}[]"
