goal: Refund an order in full
steps:
  - { id: order, tool: orders.look-up, input: '${input}' }
  # region shown
  - id: refund
    tool: orders.refund
    input: { order: '${input.order}', amount: '${steps.order.total}' }
    approval: args.amount > 50 # or true. A condition can also read `tool`
    expiresMs: 86400000
  # endregion
result: ${steps.refund}
