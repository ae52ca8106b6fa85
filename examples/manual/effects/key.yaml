goal: Refund an order once, whichever run asks
steps:
  # region shown
  - id: refund
    tool: http.post
    key: refund:${input.order} # or, on the tool itself: key: 'refund:${args.order}'
    input: { url: 'https://shop.example/refunds', body: { order: '${input.order}' } }
  # endregion
result: ${steps.refund.body}
