"""What a definition asks of the rulesets that it runs."""

from collections.abc import Collection, Container

from stepwell_schema.definition.fields import suggest
from stepwell_schema.definition.model import Definition, Rules, RulesetRef
from stepwell_schema.definition.tasks import task_place
from stepwell_schema.problems import Problem, Problems
from stepwell_schema.values import dumps


def ruleset_refs(definition: Definition) -> set[RulesetRef]:
    actions = (task.action for task in definition.tasks.values())
    return {action.ruleset for action in actions if isinstance(action, Rules)}


def check_rulesets(
    definition: Definition, missing: Container[RulesetRef], *, known_names: Collection[str]
) -> list[Problem]:
    problems = Problems()
    for task in definition.tasks.values():
        if isinstance(task.action, Rules) and (ref := task.action.ruleset) in missing:
            place = task_place(problems, task.index, task.id).at("action")
            if ref.name in known_names:
                place.at("version").add(f"ruleset {dumps(ref.name)} has no version {ref.version}")
            else:
                advice = suggest(ref.name, known_names, place) or "; apply the ruleset first"
                place.at("name").add(f"no ruleset {dumps(ref.name)}{advice}")
    return problems.found
