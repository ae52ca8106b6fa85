questions:
  rate: [0.0001, 0.001, 0.01, 0.1]
  optimizer: [adam, sgd, lion]
baseline: { rate: 0.001, optimizer: adam }
goal: { minimize: loss, budget: 40 } # or maximize
