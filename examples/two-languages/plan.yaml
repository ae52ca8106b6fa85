goal: Order next week's stock
steps:
  - id: demand
    specialist: forecaster # Python
    tools: [shop.publish-forecast]
    input: { products: '${input.products}', days: 7 }
  - id: orders
    specialist: buyer # TypeScript
    tools: [shop.stock, shop.order]
    input: { demand: '${steps.demand}' }
result: ${steps.orders}
