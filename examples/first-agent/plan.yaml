goal: Refund an order, unless its parcel turns up first
assumptions:
  still_lost: '!has(observations.delivered)'
steps:
  - { id: pay, assumes: [still_lost], tool: refund, input: '${input}' }
result: ${steps.pay}
