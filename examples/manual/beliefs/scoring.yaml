questions:
  optimizer: { answers: [adam, sgd, lion], closed: true }
  schedule: { answers: [cosine, linear, step], closed: true }
goal: { combine: [optimizer, schedule], target: 0.75, depth: 2 }
# region shown
scoring:
  rule: 'depth >= 2 && size(decoyed) > 0 ? 0 : size(right + decoyed) / 2'
  decoyAmong: [optimizer] # the questions of which one may have a decoy
  depths: [0] # those that a probe may have, besides the goal's
  tolerance: 0.001 # how far a score may be from the rule's
# endregion
