# Values for the official NATS chart, as a release named `nats` beside Premise. See docs/deploy.md.
global:
  # Premise's network policy for NATS selects pods by this.
  labels: { app.kubernetes.io/part-of: premise }

config:
  cluster: { enabled: true, replicas: 3 }
  jetstream:
    enabled: true
    fileStore:
      pvc: { size: 50Gi }
      # Below the disk's size, so that NATS refuses writes before the disk does.
      maxSize: 45Gi
    # The work queue is in memory, and the chart allows none by default.
    memoryStore: { enabled: true, maxSize: 512Mi }
    merge:
      # The default is an fsync every two minutes, with which a power failure loses work that was accepted.
      sync_interval: always
  merge:
    authorization: { token: << $TOKEN >> }

container:
  image: { tag: 2.15-alpine }
  env:
    GOMEMLIMIT: 1750MiB
    TOKEN:
      valueFrom:
        secretKeyRef: { name: nats-auth, key: token }
  merge:
    resources:
      requests: { cpu: '1', memory: 2Gi }
      limits: { memory: 2Gi }
    securityContext: &restricted
      allowPrivilegeEscalation: false
      capabilities: { drop: [ALL] }

reloader:
  merge:
    securityContext: *restricted

podTemplate:
  topologySpreadConstraints:
    kubernetes.io/hostname: { maxSkew: 1, whenUnsatisfiable: DoNotSchedule }
  merge:
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }

natsBox: { enabled: false }
