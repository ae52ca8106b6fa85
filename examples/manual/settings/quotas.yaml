quotas:
  '*': { calls: 200/s, runs: 1000/h, openRuns: 500, streams: 100 }
  acme: { openRuns: 5000 }
