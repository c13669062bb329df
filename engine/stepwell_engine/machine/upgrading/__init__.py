"""Moving a tree of instances to another version of its process.

`tree` chooses who moves and where to. For each of them a `Move` is worked on by `position` (the
current task), `values` (what is stored, and signals), `undos` and `masking` (secrets).
"""
