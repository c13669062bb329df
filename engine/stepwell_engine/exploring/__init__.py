"""Searches a process's runs for faults, by driving the offline simulation down every path.

`clues` reads the expressions, `samples` makes values from schemas, and `choices` lists how each
attempt can turn out. `search` tries them on copies of a `world`, merging those that `keys` finds
equal, while `watching` looks for the faults. `replaying` turns each fault into a test and runs it.
"""
