goal: Answer a ticket
steps:
  # region shown
  - id: support
    specialist: triage
    tools: [orders.look-up]
    handoffs: # or a list of names, who then get no tools
      billing: { tools: [orders.refund], fields: [order, amount] }
    outputSchema: { type: object, required: [reply] }
    # endregion
    input: ${input}
result: ${steps.support}
