# region shown
# yaml-language-server: $schema=./node_modules/premise/schemas/plan.schema.json
# endregion
goal: Work out a sum
steps:
  - { id: sum, tool: calculator, input: { expression: 6 * 7 } }
result: ${steps.sum.result}
