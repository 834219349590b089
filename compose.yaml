# PostgreSQL, a server and two workers on one machine. docs/deployment.md has the steps.
x-squall: &squall
  build: .
  init: true
  restart: unless-stopped
  # A process that is told to stop waits up to 60 seconds for work that cannot be repeated.
  stop_grace_period: 75s
  depends_on:
    postgres: { condition: service_healthy }
  environment:
    SQUALL_DATABASE: postgres://squall:${POSTGRES_PASSWORD:?Put one in .env, from openssl rand -hex 24}@postgres/squall
    SQUALL_KEY: ${SQUALL_KEY:?Put one in .env, from openssl rand -hex 32}
  # The tables and files of local environments, and the Python packages, which all then share.
  volumes: ["state:/var/lib/squall"]

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: squall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put one in .env, from openssl rand -hex 24}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which stays shut while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=squall]
      interval: 2s
      retries: 30

  server:
    <<: *squall
    command:
      - serve
      - --host=0.0.0.0
      - --port=4700
      - --url=${SQUALL_URL:-http://localhost:4700}
      - --no-worker
      - --log-format=json
    # For this machine alone, and so for a TLS proxy on it.
    ports: ["127.0.0.1:4700:4700"]

  worker:
    <<: *squall
    command: [worker, --log-format=json]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

volumes:
  postgres:
  state:
