goal: Estimate what it costs to defer a repair
steps:
  # region shown
  - { id: cost, tool: effect, files: [deferrals.csv], input: { treatment: deferred, outcome: cost } }
  # endregion
result: ${steps.cost}
