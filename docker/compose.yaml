# The whole system on one machine, for trying it out. docs/deploying.md says how to start it.
name: seckill

x-seckill: &seckill
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    SECKILL_DATABASE_URL: postgres://seckill:${POSTGRES_PASSWORD:?see docs/deploying.md}@postgres/seckill
    SECKILL_REDIS_URL: redis://redis:6379
    SECKILL_KAFKA_BROKERS: kafka:29092
    SECKILL_JWT_SECRET: ${SECKILL_JWT_SECRET:?see docs/deploying.md}
    SECKILL_WEBHOOK_ALLOW: ${SECKILL_WEBHOOK_ALLOW:-}
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://collector:4318/v1/traces
    OTEL_TRACES_SAMPLER_ARG: ${OTEL_TRACES_SAMPLER_ARG:-0.01}

x-role: &role
  <<: *seckill
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-check: &check
  interval: 5s
  timeout: 10s
  retries: 20

services:
  postgres:
    image: postgres:18.6
    restart: unless-stopped
    environment:
      POSTGRES_USER: seckill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deploying.md}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, seckill]

  # It needs no volume: the reconciler rebuilds it from Postgres.
  redis:
    image: redis:8.10.1
    restart: unless-stopped
    command: redis-server --save "" --maxmemory-policy noeviction
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, ping]

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:29092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *check
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:29092", --list]

  migrate:
    <<: *seckill
    command: [migrate]
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}

  api:
    <<: *role
    command: [api]
    ports: ["127.0.0.1:8080:8080"]

  relay:
    <<: *role
    command: [relay]

  consumer:
    <<: *role
    command: [consumer]

  reconciler:
    <<: *role
    command: [reconciler]

  notifier:
    <<: *role
    command: [notifier]

  # It has no login of its own to any server, and knows only the api.
  console:
    <<: *role
    command: [console]
    ports: ["127.0.0.1:8090:8090"]
    environment:
      SECKILL_URL: http://api:8080
      SECKILL_CONSOLE_LISTEN: 0.0.0.0:8090
      SECKILL_JWT_SECRET: ${SECKILL_JWT_SECRET:?see docs/deploying.md}
    depends_on: [api]

  # Its image has no program to run a health check with.
  collector:
    image: otel/opentelemetry-collector-contrib:0.159.0
    restart: unless-stopped
    volumes:
      - ../observability/collector.yml:/etc/otelcol-contrib/config.yaml:ro
    depends_on: [jaeger]

  jaeger:
    image: jaegertracing/jaeger:2.19.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:16686/"]

  prometheus:
    image: prom/prometheus:v3.13.1
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../observability/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:13.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/deploying.md}
    volumes:
      - ../observability/grafana/provisioning:/etc/grafana/provisioning:ro
      - ../observability/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
    depends_on: [prometheus]

volumes:
  postgres:
  kafka:
  prometheus:
  grafana:
