# quote.yaml
name: quote
instructions: Work out the total with the calculator, and round it to cents.
tools: [calculator]
budget: { tokens: 20000 }
