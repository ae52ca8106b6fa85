# docs/deploy.md goes through an installation.

# Built from deploy/Dockerfile, and pushed to a registry of yours.
image:
  repository: premise
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Fixed by the first installation. At most this many replicas of the manager, memory and belief do work.
partitions: 16
logLevel: info

# The installation makes both keys, unless you name a Secret that has one. It never replaces or deletes them.
keys:
  masterKeySecret: { name: '', key: key }
  adminKeySecret: { name: '', key: key }

# A release of the official NATS chart, installed with deploy/helm/nats-values.yaml, or any NATS with JetStream.
nats:
  # Each as host:port.
  servers: ['nats:4222']
  # Copies of each stream.
  replicas: 3
  # New work is refused once one copy of the streams is larger, so that accepted work has room to finish.
  # This is 80% of fileStore.maxSize in nats-values.yaml: change them together. 0 is no limit.
  storeLimitMb: 36864
  # Holds a token, or `user:password`, as it would stand in a URL. Without a name, none is sent.
  authSecret: { name: nats-auth, key: token }
  tls:
    enabled: false
    # Without a name, the image's own authorities are trusted.
    caSecret: { name: '', key: ca.crt }
    # A Secret with tls.crt and tls.key, for a server that verifies its clients.
    clientSecretName: ''

postgres:
  # Your own database, with pgvector. Without a name, the chart makes a CloudNativePG cluster.
  urlSecret: { name: '', key: url }
  # For your own. It is mounted as /etc/premise/postgres/ca.crt, which the URL names as its sslrootcert.
  caSecret: { name: '', key: ca.crt }
  # For the network policies.
  port: 5432
  # The `spec` of the Cluster.
  cloudNativePG:
    instances: 2
    # The standard images have pgvector, and the minimal ones do not.
    imageName: ghcr.io/cloudnative-pg/postgresql:18-standard-trixie
    storage: { size: 20Gi }
    resources:
      requests: { cpu: 500m, memory: 1Gi }
    postgresql:
      # Each replica of the manager, memory and belief opens up to 10, and one more in a rebuild.
      parameters: { max_connections: '200' }

# See docs/operations.md. Each volume is a source, such as {persistentVolumeClaim: {claimName: archive}}.
storage:
  # For the log's past. Every pod of the manager, memory and belief writes to it, so it must be ReadWriteMany.
  archiveVolume: {}
  # For the lists of erasures, revocations and effects, which a restore needs. Every gateway, manager and memory pod
  # writes to it, so it must be ReadWriteMany.
  erasuresVolume: {}
  # A CronJob that writes each backup to a new file. Nothing deletes old ones.
  backup: { volume: {}, schedule: '0 3 * * *' }

# With the name of a file in storage.backup.volume, no service runs, and a job restores that into empty stores.
restore:
  file: ''
  # true does without the erasure list, and brings back what was erased after the backup.
  withoutErasures: false

# What every Deployment has, unless its own section below or its pool says otherwise.
defaults:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  # As in a container. docs/services.md lists the settings. One that the chart also sets takes your value.
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  # More rules for the network policy, as in its `egress`.
  egress: []
  # Ports that may be reached on public addresses.
  publicPorts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ''
  serviceAccountName: ''
  runAsUser: 1000

gateway:
  # The names that browsers and HTTP clients use for it, besides those of its Service and Ingress.
  hosts: []
  service: { type: ClusterIP, annotations: {} }
  # For the HTTP port: the console, the HTTP API, MCP and webhooks.
  ingress: { host: '', className: '', tlsSecretName: '', annotations: {} }
  tls:
    # A Secret with tls.crt and tls.key, for gRPC and HTTP. The certificate must name RELEASE-gateway.NAMESPACE.svc.
    secretName: ''
    # The authority's key in that Secret, which pools are given. Empty for a public authority.
    caKey: ca.crt
  oidc: { issuer: '', audience: '', tenantClaim: '', rolesClaim: '' }
  # By tenant, as under `quotas` in docs/access.md.
  quotas: {}

manager:
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
  # Concurrency and rate limits, as under `limits` in docs/flow-control.md.
  limits: []
  # Where to say that an ask is waiting.
  webhook:
    url: ''
    secret: { name: '', key: secret }

memory:
  resources:
    requests: { cpu: 500m, memory: 768Mi }
    limits: { memory: 2Gi }
  embedding:
    # Default: the local model of docs/embeddings.md. 'off' recalls by words alone.
    model: ''
    # An OpenAI-compatible endpoint, in place of a local model.
    url: ''
    keySecret: { name: '', key: key }
    # The source of a volume that holds the local model, such as {persistentVolumeClaim: {claimName: models}}.
    # It is mounted read-only, and nothing is downloaded. Without it, each pod downloads the model on first use.
    volume: {}

belief: {}

# A Deployment for each. A pool takes all that is under `defaults` and `poolDefaults`. Yours might be:
#
#   refunds:
#     image: { repository: registry.example.com/refunds, tag: '1.4.0' }
#     apiKeySecret: { name: refunds-worker }
#     allowHosts: ['shop.example:443']
#     credentials:
#       shop: { secret: { name: shop, key: token }, hosts: ['shop.example:443'] }
workerPools:
  built-in:
    connect: nats
    # For a model's API.
    publicPorts: [443]

poolDefaults:
  enabled: true
  # gateway: it serves one tenant, with an API key, and reaches no store.
  # nats: it serves every tenant, and can read and write all of NATS. Run only the operator's own code so.
  connect: gateway
  # Default: Premise's image.
  image: {}
  # Default: what the image runs, or `premise serve worker` on NATS.
  command: []
  args: []
  # For `gateway`: a key with the role `worker`.
  apiKeySecret: { name: '', key: key }
  # For `nats`: modules in the image to serve, and whether to serve the built-in agents.
  load: []
  builtInAgents: true
  # What the HTTP tools may reach, as host:port. The network policy opens those ports on public addresses.
  allowHosts: []
  # By name: {secret: {name, key}, hosts: [...], header: ...}. See docs/http.md.
  credentials: {}
  slots: 64
  drainSeconds: 20
  # false for a worker that does not serve /livez, /readyz and /metrics on PREMISE_HTTP_PORT.
  probes: true
  autoscaling:
    # Needs KEDA and monitoring.prometheusUrl.
    enabled: false
    # With 0, the pool must first have run once, so that its contracts are known.
    minReplicas: 1
    maxReplicas: 10
    # Default: `slots`.
    ordersPerReplica: 0
    # For `gateway`: the tenant of its key.
    tenant: default
    # The names that it serves. Default: all of the tenant's, or all that are shared.
    contracts: []

# Runs `premise admin migrate` after an installation, and before an upgrade replaces any pod.
migration:
  enabled: true
  timeoutSeconds: 600

networkPolicy:
  enabled: true
  # Who may reach the API, as in a policy's `from`. Default: anyone. The pools always may.
  gatewayFrom: []
  # Who may read the metrics.
  monitoringFrom:
    - namespaceSelector: {}
      podSelector: { matchLabels: { app.kubernetes.io/name: prometheus } }
  # Where pods look up names: the cluster's DNS, and the usual address of NodeLocal DNSCache.
  dnsTo:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
    - ipBlock: { cidr: 169.254.20.10/32 }
  # What `publicPorts` does not open. Add your cluster's ranges if they are not among these.
  privateRanges: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

monitoring:
  # Where KEDA reads the managers' metrics.
  prometheusUrl: ''
  # These two need the Prometheus Operator. `labels` is what your Prometheus selects them by.
  serviceMonitor: { enabled: false, interval: 15s, labels: {} }
  prometheusRule: { enabled: false, labels: {} }
  # ConfigMaps, for the sidecar of Grafana's chart.
  dashboards: { enabled: false, labels: { grafana_dashboard: '1' } }

tracing:
  # A collector's OTLP/HTTP address, such as http://collector.monitoring:4318.
  endpoint: ''
  # The share of runs that are traced, unless the caller has decided.
  sampleRatio: 1
