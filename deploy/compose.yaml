# All of Stepwell on one machine. See docs/operations.md.
# The three passwords come from .env, beside this file. They go into URLs, so use letters and digits.
name: stepwell

x-container: &container
  image: stepwell:0.1.0
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-server: &server
  <<: *container
  environment:
    STEPWELL_DATABASE_URL: &database-url postgresql://stepwell:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/stepwell
    STEPWELL_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    STEPWELL_AUTH: "true"
  # Further settings, and the config of your processes as STEPWELL_CONFIG_* variables.
  env_file: [{path: stepwell.env, required: false}]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *server
  # Longer than the longest timeout of a fetch, or a stop can interrupt an only_once call.
  stop_grace_period: 120s
  healthcheck:
    # The empty ProxyHandler keeps the check from going through HTTP_PROXY.
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8449/healthz')"]
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stepwell
      POSTGRES_DB: stepwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    shm_size: 256mb
    stop_grace_period: 60s
    restart: unless-stopped
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stepwell]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8
    # It holds only wake-ups, so it saves nothing.
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?set it in .env}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  migrate:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [migrate]
    environment:
      STEPWELL_DATABASE_URL: *database-url
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *server
    command: [api, --host, 0.0.0.0, --port, "8448"]
    # It speaks plain HTTP, so other machines should come through a TLS proxy.
    ports: ["127.0.0.1:8448:8448"]
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8448/healthz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker-default:
    <<: *worker
    command: [worker, --pool, default, --health-port, "8449"]

  worker-payments:
    <<: *worker
    command: [worker, --pool, payments, --concurrency, "100", --health-port, "8449"]

  flower:
    <<: *container
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      STEPWELL_REDIS_URL: *redis-url
      STEPWELL_FLOWER_LOGIN: admin:${FLOWER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5555:5555"]
    depends_on:
      redis: {condition: service_healthy}

volumes:
  postgres:
