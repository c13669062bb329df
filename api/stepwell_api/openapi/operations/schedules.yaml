description: A schedule starts an instance at each occurrence of a cron expression or an interval.

fields:
  name: The schedule's name.

operations:
  put_schedule:
    description: A put keeps a pause, and `next_at` if the timing is the same, so a deployment can repeat it.
    fields:
      name: 1 to 63 of `A-Z a-z 0-9 _ . -`.
      process: The process to start.
      cron: A cron expression. Give this or `every`.
      every: A duration of at least `1s`, such as `90m`, counted from the put.
      tz: The time zone of `cron`. The default is UTC.
      channel: The channel that gives the version at each occurrence. The default is `latest`.
      input: Any JSON that fits the definition's `input_schema`.
      labels: For each instance. The key `schedule` is taken.
      overlap: "`skip`, the default, passes over an occurrence while the previous instance is unsettled."
      paused: True starts nothing, and false resumes. Absent, it stays as it is. What it misses is not made up.
    body: &put
      name: monthly-rebate
      process: refund
      cron: 0 9 1 * *
      tz: Europe/Lisbon
      input: {order: S-77, amount_cents: 500}
    replies:
      200:
        description: It is stored.
        schema: Schedule
        example: &schedule {<<: *put, overlap: skip, paused: false, skipped: 0, next_at: "2031-06-01T08:00:00Z"}
    errors:
      404: [No such process or channel., there is no process "refunds"]

  list_schedules:
    description: Paused ones are included.
    fields:
      sort: {description: Schedules are sorted by name., enum: [name]}
    parameters: {limit: 50}
    replies:
      200:
        description: A page of schedules.
        schema: SchedulePage
        example:
          items: [*schedule]
          page: {size: 50, items_before: 0, items_after: 0, sort: name, order: asc}

  get_schedule:
    description: The reply is what was put, with its next and last occurrence.
    parameters: &named {name: monthly-rebate}
    replies:
      200: {description: The schedule., schema: Schedule, example: *schedule}
    errors: &unknown
      404: [No such schedule., there is no schedule "weekly-rebate"]

  delete_schedule:
    description: To stop it only for a while, put it again with `paused`.
    parameters: *named
    replies:
      200: {description: It is gone., schema: Deleted, example: {deleted: true}}
    errors: *unknown
