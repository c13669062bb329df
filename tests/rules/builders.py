"""Short ways to write rule JSON."""

from stepwell.rules import Ruleset


def var(path):
    return {"var": path}


def task(task_id, function, config, **fields):
    return {
        "id": task_id,
        "name": task_id,
        "function": {"name": function, "input": config},
        **fields,
    }


def put(task_id, writes, **fields):
    mappings = [{"path": path, "logic": logic} for path, logic in writes.items()]
    return task(task_id, "map", {"mappings": mappings}, **fields)


def check(task_id, logic, message="no", **fields):
    return task(task_id, "validation", {"rules": [{"logic": logic, "message": message}]}, **fields)


def rule(*tasks, id="r", **fields):
    return {"id": id, "name": id, "tasks": list(tasks), **fields}


def run(*tasks, **message):
    return Ruleset(rule(*tasks)).run(**message)


def trail(result):
    return [(entry["task_id"], entry["status"]) for entry in result.audit_trail]


def codes(records):
    return [record["code"] for record in records]


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value
