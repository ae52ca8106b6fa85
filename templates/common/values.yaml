# This project's worker, as a pool of Premise's Helm chart. README.md has the commands.
workerPools:
  __NAME__:
    image: { repository: registry.example.com/__NAME__, tag: '0.1.0' }
    replicas: 2
    # A Secret whose `key` is an API key with the role `worker`.
    apiKeySecret: { name: __NAME__-worker, key: key }
    # Where your tools connect, as host:port. The network policy opens these ports on public addresses.
    allowHosts: ['payments.example.com:443']
    # Secrets for your tools. One that lists `payments` among its credentials can read it from its context.
    credentials:
      payments:
        secret: { name: __NAME__-payments, key: token }
        hosts: ['payments.example.com:443']
