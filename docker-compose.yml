# Premise on one machine, with its stores, Prometheus and Grafana. Every port is on loopback. See docs/deploy.md.
name: premise

x-settings: &settings
  PREMISE_HOST: 0.0.0.0
  PREMISE_HTTP_PORT: '7446'
  PREMISE_NATS_URL: nats://nats:4222
  KEYS_DIR: /home/node

x-log-settings: &log-settings
  <<: *settings
  PREMISE_POSTGRES_URL: postgres://premise:premise@postgres:5432/premise
  PREMISE_PARTITIONS: '16'
  PREMISE_ERASURES_DIR: &erasures /home/node/erasures
  PREMISE_STORE_LIMIT_MB:
  PREMISE_RUN_RETENTION:

x-image: &image
  image: premise:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

# A new volume takes the owner of the folder that it covers, and this one is the image's user's.
x-keys: &keys
  entrypoint: [sh, /etc/premise/with-keys.sh]
  volumes:
    - &script ./deploy/compose/with-keys.sh:/etc/premise/with-keys.sh:ro
    - keys:/home/node

x-service: &service
  <<: *image
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    keys: { condition: service_completed_successfully }
    nats: { condition: service_healthy }
    postgres: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7446/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 5s
    start_period: 60s

services:
  # Builds the image, and makes the master key and the first admin key, once.
  keys:
    <<: [*image, *keys]
    build: { context: ., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: []
    environment: *settings

  gateway:
    <<: [*service, *keys]
    command: [serve, gateway]
    environment:
      <<: *settings
      PREMISE_HTTP_PORT: '7441'
      PREMISE_OPS_PORT: '7446'
      PREMISE_ERASURES_DIR: *erasures
    ports: ['127.0.0.1:7440:7440', '127.0.0.1:7441:7441']

  manager:
    <<: [*service, *keys]
    command: [serve, manager]
    environment: *log-settings

  memory:
    <<: [*service, *keys]
    command: [serve, memory]
    # The local embedding model and its runtime are downloaded into /tmp, so here that is a volume.
    tmpfs: []
    volumes: [*script, 'keys:/home/node', 'models:/tmp']
    environment:
      <<: *log-settings
      PREMISE_EMBEDDING_MODEL:
      PREMISE_EMBEDDING_URL:
      PREMISE_EMBEDDING_KEY:

  belief:
    <<: [*service, *keys]
    command: [serve, belief]
    environment: *log-settings

  worker:
    <<: *service
    command: [serve, worker]
    # Those without a value come from your shell, or from a file named .env.
    environment:
      <<: *settings
      PREMISE_ALLOW_HOSTS:
      PREMISE_MODEL:
      PREMISE_MODEL_URL:
      PREMISE_MODEL_KEY:
      PREMISE_MODEL_PRICE:

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/helm/premise/rules:/etc/prometheus/rules:ro
      - metrics:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/premise/dashboards/runs.json
    ports: ['127.0.0.1:3000:3000']
    volumes:
      - ./deploy/compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/premise.yml:ro
      - ./deploy/compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/premise.yml:ro
      - ./deploy/helm/premise/dashboards:/etc/premise/dashboards:ro

  nats:
    restart: unless-stopped
    image: nats:2.15-alpine
    command: ['--config', '/etc/nats/premise.conf']
    ports: ['127.0.0.1:4222:4222']
    volumes:
      - ./deploy/nats.conf:/etc/nats/premise.conf:ro
      - log:/data
    healthcheck:
      test: ['CMD', 'wget', '--quiet', '--spider', 'http://127.0.0.1:8222/healthz']
      interval: 2s
      retries: 15

  postgres:
    restart: unless-stopped
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: premise
      POSTGRES_PASSWORD: premise
    ports: ['127.0.0.1:5432:5432']
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: ['CMD', 'pg_isready', '--host', '127.0.0.1', '--username', 'premise']
      interval: 2s
      retries: 15

volumes:
  log:
  database:
  keys:
  metrics:
  models:
