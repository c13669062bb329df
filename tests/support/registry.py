"""Small definitions, and an engine that tells no worker of what it does."""

from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Engine


class SilentNotifier:
    def wake(self, wake_ups):
        pass

    def announce(self, topics):
        pass


def quiet_engine(database, environ=None):
    return Engine(database, Catalog(database), SilentNotifier(), environ or {})


def plain(name, **more):
    return {"name": name, "tasks": [{"id": "work", "switch": "end"}], **more}


def calling(name, *children):
    """Each child is a name, or a pair of name and version."""
    refs = [child if isinstance(child, tuple) else (child, 0) for child in children]
    tasks = [
        {"id": f"call{index}", "action": {"type": "child", "name": child, "version": version}}
        | {"switch": "next" if index + 1 < len(refs) else "end"}
        for index, (child, version) in enumerate(refs)
    ]
    return {"name": name, "tasks": tasks}
