"""How much work a schema may cause. Depth is bounded by the nesting limit of JSON values."""

MAX_COMPILE_STEPS = 500_000
"""For all the schemas of one definition. A step is a keyword read, or a part or name merged."""
MAX_CHOICE_DEPTH = 16
"""`anyOf` and `oneOf` that apply to one and the same value."""
MAX_LOOKAHEADS = 16
"""At the start of one pattern."""
MAX_CONFORM_STEPS = 5_000_000
"""For one value. A step is an element or key visited."""
ATTEMPT_STEPS = 5
"""What it costs to try an alternative, check an assertion or fill in a default."""
CONDITION_STEPS = 25
"""What it costs to try `if` on a value, or `contains` on an element."""
BYTES_PER_STEP = 8
"""Of JSON that a default adds, or that `enum`, `uniqueItems` or `multipleOf` reads."""
PATTERN_WORK_PER_STEP = 256
"""Bytes times instructions. RE2 is linear in the text, but at worst in the pattern too."""
PATTERN_BYTES_PER_STEP = 32
"""After a match that charge is cut to its microseconds of CPU, but not below this rate."""
