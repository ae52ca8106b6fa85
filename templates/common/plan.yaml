# yaml-language-server: $schema=__SCHEMAS__/plan.schema.json
goal: Refund an order that never arrived
assumptions:
  lost: steps.order.status == "lost"
steps:
  - id: order
    tool: look_up
    input: { order: '${input.order}' }
  - id: refund
    assumes: [lost]
    tool: refund
    input: { order: '${input.order}', amount: '${steps.order.total}' }
result: ${steps.refund}
