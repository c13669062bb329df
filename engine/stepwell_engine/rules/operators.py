"""The names of the built-in JSONLogic operators."""

BUILT_IN_OPERATORS = frozenset(
    {
        *("var", "val", "exists", "missing", "missing_some", "secret"),
        *("==", "===", "!=", "!==", "<", "<=", ">", ">="),
        *("!", "!!", "and", "or", "if", "?:", "??", "switch", "match", "try", "throw", "type"),
        *("+", "-", "*", "/", "%", "min", "max", "abs", "ceil", "floor", "round"),
        *("cat", "substr", "in", "length", "starts_with", "ends_with"),
        *("upper", "lower", "trim", "split"),
        *("map", "filter", "reduce", "all", "some", "none"),
        *("merge", "sort", "slice", "group_by", "distinct", "keys", "values", "entries"),
        *("now", "datetime", "timestamp", "parse_date", "format_date", "date_diff"),
    }
)
