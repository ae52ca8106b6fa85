goal: Refund an order that was lost
tools: [http.get, http.post]
assumptions:
  lost: steps.check.body.state == "lost"
steps:
  - id: check
    tool: http.get
    input: { url: 'https://shop.example/orders/${input.order}', credential: shop }
  - id: refund
    needs: [check]
    assumes: [lost]
    tool: http.post
    input: { url: 'https://shop.example/refunds', body: { order: '${input.order}' }, credential: shop }
