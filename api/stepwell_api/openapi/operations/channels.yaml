description: A channel is a named pointer from a process to one of its versions.

fields:
  name: The process's name.
  channel: The channel's name.

operations:
  set_channel:
    description: Instances that have started keep their version.
    fields:
      version: A stored version of the process.
    body: &pointer {name: refund, channel: staging, version: 1}
    replies:
      200: {description: The channel points there., schema: Channel, example: *pointer}
    errors:
      404: [That version is not stored., there is no process "refunds"]

  delete_channel:
    description: The names go in the body. No version is deleted.
    body: {name: refund, channel: canary}
    replies:
      200:
        description: The pointer is gone, or there was none.
        schema: Deleted
        example: {deleted: true}

  list_channels:
    description: An unknown process has none.
    fields:
      sort: {description: Channels are sorted by name., enum: [channel]}
    parameters: {name: refund}
    replies:
      200:
        description: A page of channels.
        schema: ChannelPage
        example:
          items: [{channel: latest, version: 1}, {channel: staging, version: 1}]
          page: {size: 20, items_before: 0, items_after: 0, sort: channel, order: asc}

  promote_channel:
    description: Nothing is removed from `to`.
    fields:
      from: The channel to copy.
      to: The channel to change, which must be another.
      process: Copies only this process and its descendants.
    body: {from: staging, to: production}
    replies:
      200:
        description: The pointers that were copied, by name.
        schema: Promotion
        example: {from: staging, to: production, promoted: [{name: refund, version: 1}]}

  channel_status:
    description: A stale ref is a child task whose pin or `version` is below the child's version on the channel.
    body: {channel: staging}
    replies:
      200:
        description: The processes, by name.
        schema: ChannelStatus
        example: [{name: refund, version: 1}]
