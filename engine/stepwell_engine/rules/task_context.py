"""What a custom function sees of a run."""


class TaskContext:
    pass
