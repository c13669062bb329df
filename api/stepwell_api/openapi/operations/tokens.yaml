description: Bearer tokens. The first one comes from `stepwell token create`.

operations:
  create_token:
    description: Only its hash is stored, and it does not expire.
    fields:
      perms: What it allows. Only `admin` includes others.
      label: A note on who holds it.
    body: &grant {label: checkout, perms: [operate, read]}
    replies:
      200:
        description: The token.
        schema: NewToken
        example:
          <<: *grant
          id: &id 01c2a9e1-0c80-7e12-9a44-6b0d3c58f217
          token: stepwell_sk_EXAMPLEEXAMPLEEXAMPLEEXAMPLEEXAMPLEEXAMPLE0

  list_tokens:
    description: The list is not paged, and includes revoked tokens. `last_used_at` may lag by a minute.
    replies:
      200:
        description: The tokens, without their secret text.
        schema: Tokens
        example:
          items: [{<<: *grant, id: *id, created_at: "2031-05-04T11:56:10Z"}]

  revoke_token:
    description: It cannot be undone.
    fields:
      id: {description: "The id that the list shows, not the token itself.", format: uuid}
    parameters: {id: *id}
    replies:
      200: {description: It is revoked., schema: Revoked, example: {revoked: true}}
    errors:
      404: ["No such token, or it is already revoked.", "no token has that id, or it is already revoked"]
