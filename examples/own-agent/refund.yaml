goal: Refund an order that never arrived
assumptions:
  lost: steps.order.status == "lost"
steps:
  - { id: order, tool: orders.look-up, input: '${input}' }
  - { id: refund, assumes: [lost], tool: orders.refund, input: '${input}' }
result: ${steps.refund}
