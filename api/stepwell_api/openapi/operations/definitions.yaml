description: A process's versions count up from 1 and never change.

operations:
  put_definition:
    description: Each call stores a new version, even of the same content, and moves `latest` to it.
    body_schema: &definition {$ref: "#/components/schemas/Definition"}
    body: &refund
      name: refund
      input_schema: &input
        type: object
        properties: {order: {type: string}, amount_cents: {type: integer}}
        required: [order, amount_cents]
      tasks:
        - id: approve
          action:
            type: external
            input: {order: "$: input.order", amount_cents: "$: input.amount_cents"}
            result_schema:
              type: object
              properties: {approved: {type: boolean}}
              required: [approved]
            raises: {ledger_closed: null}
          output: {approved: "$: self.result.approved"}
          switch: end
      output: {approved: "$: outputs.approve.approved"}
    replies:
      200:
        description: It is stored.
        schema: Saved
        example: &saved {name: refund, version: 1, saved: true}

  apply_batch:
    description: >-
      Members may call each other in any order. Where an earlier batch stored the same content with
      the same pins, that version is used again, so applying an old document rolls the channel back.
    fields:
      definitions: {description: "The definitions, each with a name of its own.", items: *definition}
      channel: The channel that moves to the resulting versions. The default is `latest`.
    body: {channel: staging, definitions: [*refund]}
    replies:
      200:
        description: All are applied. Children come ahead of their parents.
        schema: SavedBatch
        example: [*saved]

  validate_definitions:
    description: The first bad definition makes it a 400.
    body_schema: {type: array, items: *definition}
    body: [*refund]
    replies:
      200:
        description: The types of each definition, in the order of the request.
        schema: InferredTypes
        example:
          - process: refund
            process_input: *input
            process_output: &approval
              type: object
              properties: {approved: {type: boolean}}
              required: [approved]
            tasks:
              approve: {action_type: external, input: *input, output: *approval}

  list_definitions:
    description: "`raises` holds the codes that a version can raise."
    fields:
      name: Keeps the versions of this process.
      sort: {description: The default is `created`., enum: [created, name]}
    parameters: {name: refund}
    replies:
      200:
        description: A page of versions.
        schema: DefinitionPage
        example:
          items: [{name: refund, version: 1, created_at: "2031-05-04T11:58:20.417Z"}]
          page: {size: 20, items_before: 0, items_after: 0, sort: created, order: desc}

  get_definition:
    description: The version is chosen as for a start.
    fields:
      name: The process's name, percent-encoded.
      version: This version, whatever `channel` says.
      channel: The version on this channel. The default is `latest`.
    parameters: {name: refund, version: 1}
    replies:
      200:
        description: The definition.
        schema: StoredDefinition
        example: {name: refund, version: 1, created_at: "2031-05-04T11:58:20.417Z", definition: *refund}
    errors:
      404: ["No such process, version or channel.", there is no process "refunds"]
