goal: Wait for a payment, as long as the train runs
# region shown
assumptions:
  train_runs: '!has(observations.train) || observations.train.status == "available"'
steps:
  - { id: pause, sleepMs: 3600000 } # or sleepUntil: 2030-01-31T09:00:00+01:00
  - { id: paid, waitFor: payment, expiresMs: 86400000 }
# endregion
result: ${steps.paid}
