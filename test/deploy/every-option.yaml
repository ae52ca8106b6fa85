# Values that turn on all that the chart can render.
image: { repository: registry.example.com/premise, tag: '1' }
imagePullSecrets: [{ name: registry }]
keys:
  masterKeySecret: { name: own-keys, key: master }
  adminKeySecret: { name: own-keys, key: admin }
nats:
  servers: ['nats-0.example.com:4222', 'nats-1.example.com:4223']
  tls: { enabled: true, caSecret: { name: authority }, clientSecretName: nats-client }
postgres:
  urlSecret: { name: database }
  caSecret: { name: authority }
storage:
  archiveVolume: { persistentVolumeClaim: { claimName: archive } }
  erasuresVolume: { persistentVolumeClaim: { claimName: erasures } }
  backup: { volume: { persistentVolumeClaim: { claimName: backups } } }
defaults:
  podAnnotations: { example.com/team: 'a: "b"' }
  podLabels: { team: agents }
  nodeSelector: { kubernetes.io/arch: amd64 }
  tolerations: [{ key: agents, operator: Exists }]
  envFrom: [{ configMapRef: { name: shared, optional: true } }]
gateway:
  hosts: [api.example.com]
  service: { type: LoadBalancer, annotations: { example.com/internal: 'true' } }
  ingress: { host: premise.example.com, className: traefik, tlsSecretName: ingress-tls }
  tls: { secretName: gateway-tls }
  oidc: { issuer: 'https://login.example.com', audience: premise, tenantClaim: org, rolesClaim: groups }
  quotas: { '*': { calls: 1000/s } }
manager:
  env: [{ name: PREMISE_LOG_LEVEL, value: debug }]
  limits: [{ name: http.post, concurrency: 8 }]
  webhook: { url: 'https://hooks.example.com:8443/asks', secret: { name: webhook } }
memory:
  embedding:
    volume: { persistentVolumeClaim: { claimName: models } }
workerPools:
  built-in:
    autoscaling: { enabled: true }
  refunds:
    image: { repository: registry.example.com/refunds, tag: '1.4.0' }
    apiKeySecret: { name: refunds-worker }
    allowHosts: ['shop.example:8443']
    credentials:
      shop: { secret: { name: shop, key: token }, hosts: ['shop.example:8443'], header: X-Key }
    autoscaling: { enabled: true, minReplicas: 0, tenant: acme, contracts: [shop.refund, refunds] }
  python:
    image: { repository: registry.example.com/scoring, tag: '2' }
    command: [python, worker.py]
    apiKeySecret: { name: scoring-worker }
    probes: false
    runAsUser: 1000650000
    volumes: [{ name: data, emptyDir: {} }]
    volumeMounts: [{ name: data, mountPath: /data }]
    egress: [{ to: [{ podSelector: { matchLabels: { app: features } } }] }]
networkPolicy:
  gatewayFrom: [{ namespaceSelector: { matchLabels: { team: agents } } }]
monitoring:
  prometheusUrl: http://prometheus-operated.monitoring:9090
  serviceMonitor: { enabled: true, labels: { release: monitoring } }
  prometheusRule: { enabled: true, labels: { release: monitoring } }
  dashboards: { enabled: true }
tracing: { endpoint: 'http://collector.monitoring:4318', sampleRatio: 0.1 }
