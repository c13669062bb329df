description: A ruleset is a named list of rules. Its versions count up from 1 and never change.

fields:
  name: The ruleset's name.
  version: Absent or 0 means the latest.

operations:
  put_ruleset:
    description: A refusal gives the position of each problem, such as `rules[1].tasks[0].id`.
    fields:
      rules: {description: The rules., items: {type: object}}
      error_context_path: Where a run also appends its errors so that logic can read them, such as `data.faults`.
      error_context_limit: How many of the newest errors are kept there. The default is 32.
    body: &ruleset
      name: refund-review
      rules:
        - id: review
          name: Flag a large refund
          tasks:
            - id: flag
              name: Compare the amount with the limit
              function:
                name: map
                input:
                  mappings:
                    - {path: data.needs_review, logic: {">": [{var: data.amount_cents}, 10000]}}
    replies:
      200:
        description: The latest version.
        schema: Saved
        example: {name: refund-review, version: 1, saved: true}

  list_rulesets:
    description: The items do not hold the rules.
    fields:
      name: Keeps the versions of this ruleset.
      sort: {description: The default is `created`., enum: [created, name]}
    parameters: {name: refund-review}
    replies:
      200:
        description: A page of versions.
        schema: RulesetPage
        example:
          items: [&stored {name: refund-review, version: 1, created_at: "2031-05-04T11:58:21.052Z"}]
          page: {size: 20, items_before: 0, items_after: 0, sort: created, order: desc}

  get_ruleset:
    description: The reply adds `version` and `created_at`.
    parameters: &named {name: refund-review}
    replies:
      200: {description: The ruleset., schema: Ruleset, example: {<<: [*stored, *ruleset]}}
    errors: &unknown
      404: [No such ruleset or version., there is no ruleset "refund-reviews"; put it first]

  evaluate:
    description: Unlike elsewhere, numbers here are 64-bit integers or doubles.
    fields:
      payload: Any JSON, for `parse_json` and `parse_xml` to read.
      data: The data that the run starts from.
      metadata: The metadata that the run starts from.
      channel: Runs only this channel's rules. A paused or archived rule never runs.
      bucket: Skips each rule whose `rollout` leaves this bucket out. Required if a rule has one.
      trace: Also lists each task as `executed`, `skipped` or, if its condition could not be decided, `failed`.
    parameters: *named
    body: {data: {amount_cents: 4200}}
    replies:
      200:
        description: The run is over, whatever its `outcome`.
        schema: Evaluation
        example:
          name: refund-review
          version: 1
          outcome: ok
          data: {amount_cents: 4200, needs_review: false}
          metadata: {progress: {workflow_id: review, task_id: flag, status_code: 200}}
          temp_data: {}
          errors: []
          audit_trail:
            - workflow_id: review
              task_id: flag
              status: 200
              timestamp: "2031-05-04T12:00:00.123Z"
              changes: [{path: data.needs_review, old_value: null, new_value: false}]
    errors: *unknown
