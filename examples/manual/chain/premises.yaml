goal: Pay, as long as the account and the contract stand
# region shown
assumptions:
  account_is_theirs: belief("books", "account").status == "VERIFIED"
  terms_stand: memory("books", input.contract, 2).current
# endregion
steps:
  - id: pay
    assumes: [account_is_theirs, terms_stand]
    tool: orders.refund
    input: { order: A-17, amount: 900 }
    approval: true
