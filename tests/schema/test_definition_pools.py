import pytest

from stepwell_schema.definition import read_definition
from stepwell_schema.definition.reader import MAX_POOLS


def read(*task_pools, pool=None):
    tasks = [{"id": f"t{n}", "pool": name, "switch": "next"} for n, name in enumerate(task_pools)]
    tasks[-1]["switch"] = "end"
    return read_definition({"name": "p", "pool": pool, "tasks": tasks})


@pytest.mark.parametrize(("pool", "inherited"), [(None, "default"), ("bank_2-eu", "bank_2-eu")])
def test_a_task_has_its_own_pool_or_else_its_definition_s(pool, inherited):
    definition, problems = read(None, "a" * 63, "default", pool=pool)
    assert problems == []
    assert [task.pool for task in definition.tasks.values()] == [inherited, "a" * 63, "default"]


@pytest.mark.parametrize(
    "name", ["", "Bank", "2a", "-a", "a.b", "a b", "a\n", "é", "a" * 64, "$: input.pool", 1, ["a"]]
)
def test_a_bad_name_is_refused_once_where_it_is_written(name):
    assert [problem.path for problem in read(None, None, pool=name)[1]] == [("pool",)]
    assert [problem.path for problem in read(None, name)[1]] == [("tasks", 1, "pool")]


def test_the_pools_of_a_definition_are_limited():
    names = [f"p{n}" for n in range(MAX_POOLS + 1)]
    assert read(*names[1:])[1] == []
    (problem,) = read(*names)[1]
    assert f"limit of {MAX_POOLS} different pools" in problem.message
