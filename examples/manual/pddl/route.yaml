goal: Find a route
steps:
  # region shown
  - id: route
    tool: solve
    files: [domain.pddl]
    input: { domain: domain.pddl, problem: '${input.problem}' }
  # endregion
result: ${steps.route}
