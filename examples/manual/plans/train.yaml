goal: Get there by train
tools: [travel.check, travel.book, travel.book-hotel] # the most that this plan, or a repair, may use
planner: travel # asked for a repair; without one, a broken assumption abandons the run
assumptions:
  train_runs: steps.check.status == "available"
steps:
  - id: check
    tool: travel.check
    input: { mode: train, trip: '${input}' }
  - id: book
    assumes: [train_runs] # reads `check`, so `book` waits for it
    tool: travel.book
    input: ${steps.check}
result: ${steps.book}
