"""Short ways to write rule JSON, and to install custom functions."""


def mapping(path, logic):
    return {"name": "map", "input": {"mappings": [{"path": path, "logic": logic}]}}


def rule(*functions, **fields):
    """A rule with one task for each function."""
    tasks = [{"id": f"t{n}", "name": "Task", "function": one} for n, one in enumerate(functions)]
    return {"id": "r", "name": "Rule", "tasks": tasks, **fields}


def install_functions(folder, source, names):
    """Lay out a package as pip would. Gives the environment in which a server finds it."""
    (folder / "shop_rules.py").write_text(source)
    info = folder / "shop_rules-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shop-rules\nVersion: 1.0\n")
    lines = [f"{name} = shop_rules:{name}\n" for name in names]
    (info / "entry_points.txt").write_text("".join(["[stepwell.rule_functions]\n", *lines]))
    return {"PYTHONPATH": str(folder)}
