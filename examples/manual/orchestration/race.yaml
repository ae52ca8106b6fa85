goal: Get a quote quickly
steps:
  # region shown
  - { id: near, tool: quotes.near }
  - { id: far, tool: quotes.far }
  - { id: quote, race: [near, far] }
  # endregion
result: ${steps.quote}
