# Truemark for a team, on one machine. The secrets and settings go in .env: see docs/deployment.md.
name: truemark

x-truemark: &truemark
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://truemark:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/truemark
    TRUEMARK_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    TRUEMARK_SECRET_KEY: ${TRUEMARK_SECRET_KEY:?set it in .env}
    TRUEMARK_LOG_FORMAT: ${TRUEMARK_LOG_FORMAT:-json}
    TRUEMARK_LOG_LEVEL: ${TRUEMARK_LOG_LEVEL:-info}
  volumes:
    - data:/data
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *truemark
  healthcheck:
    test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
    interval: 15s
    start_period: 60s

x-model-worker: &model-worker
  <<: *worker
  build:
    context: .
    args:
      EXTRAS: local,hosted,s3
  volumes:
    - data:/data
    - models:/models

services:
  migrate:
    <<: *truemark
    command: [migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *truemark
    command: [up, --no-workers, --host, 0.0.0.0, --port, "8000", --web-processes, "${WEB_PROCESSES:-4}"]
    ports:
      - 127.0.0.1:${WEB_PORT:-8000}:8000
    healthcheck:
      test: [CMD, curl, --fail, --silent, --max-time, "10", "http://127.0.0.1:8000/readyz"]
      interval: 15s
      start_period: 60s

  files:
    <<: *worker
    command: [worker, --lane, files, --alive-file, /tmp/alive]

  exports:
    <<: *worker
    command: [worker, --lane, exports, --alive-file, /tmp/alive]

  hosted:
    <<: *worker
    command: [worker, --lane, hosted, --alive-file, /tmp/alive]

  models:
    <<: *model-worker
    command: [worker, --lane, models, --alive-file, /tmp/alive]

  clicks:
    <<: *model-worker
    command: [worker, --lane, clicks, --alive-file, /tmp/alive]

  training:
    <<: *model-worker
    command: [worker, --lane, training, --alive-file, /tmp/alive]
    cpu_shares: 64 # of the usual 1024. A process's own priority counts only inside its container.

  scheduler:
    <<: *worker
    command: [scheduler, --alive-file, /tmp/alive]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: truemark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, truemark]
      interval: 5s
      start_period: 60s

  # It keeps nothing. The job table is the truth, and the workers replace any message that is lost.
  redis:
    image: redis:8
    restart: unless-stopped
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  models:
  postgres:
