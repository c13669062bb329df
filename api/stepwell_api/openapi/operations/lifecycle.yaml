description: Each of these acts on a whole tree at once, and never interrupts an action in flight.

fields:
  id: {description: The root's id. A child's is a 400 that names the root., format: uuid}

operations:
  pause:
    description: Timers keep running and external outcomes are still taken. Both take effect on resume.
    parameters: &root {id: 01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8}
    replies:
      200:
        description: Each running instance is `paused`, or `pausing` until its action ends.
        schema: Paused
        example: {paused: true}
    errors:
      404: &unknown [No such instance., there is no instance "A-1042"]
      409: [No instance of the tree is running., no instance of this tree is running]

  resume:
    description: It repeats nothing, and leaves timers and retry counts as they are.
    parameters: *root
    replies:
      200: {description: The tree runs again., schema: Resumed, example: {resumed: true}}
    errors:
      404: *unknown
      409: [No instance of the tree is paused or pausing., no instance of this tree is paused]

  cancel:
    description: No `on_error` rule runs and no further action starts. It cannot be undone.
    parameters: *root
    replies:
      200:
        description: The whole tree has stopped.
        schema: Cancellation
        example: {outcome: applied, status: cancelled, instances: 1}
      202:
        description: The tree stops when an action in flight ends.
        schema: Cancellation
        example: {outcome: accepted, status: cancelling, instances: 1}
      204: {description: The tree had already settled.}
    errors:
      404: *unknown

  retry:
    description: Finished tasks and children are not run again.
    fields:
      force: Also runs an `only_once` task again, whose first attempt may have had its effect.
    parameters: *root
    replies:
      200: {description: The tree runs again., schema: Retried, example: {retried: true}}
    errors:
      404: *unknown
      409:
        - The root is not `failed`, or an `only_once` task would run again without `force`.
        - only a failed instance can be retried
