goal: Book the train, if it still runs once that is approved
# region shown
assumptions:
  train_runs: { holds: steps.check.body.status == "available", maxAgeMs: 60000 }
# endregion
steps:
  - { id: check, tool: http.get, input: { url: 'https://shop.example/train' } }
  - id: book
    assumes: [train_runs]
    tool: http.post
    input: { url: 'https://shop.example/bookings' }
    approval: true
