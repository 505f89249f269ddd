# Belfry on one machine, with PostgreSQL beside it. docs/operations.md says how to start it.
name: belfry

services:
  belfry:
    build: { context: ., target: full }
    command: [up]
    # The model, its key and any other settings.
    env_file: [{ path: .env, required: false }]
    environment:
      BELFRY_DATA_DIR: /data
      BELFRY_HTTP: ":8080"
      BELFRY_GRPC: ":9090"
      BELFRY_DATABASE_URL: postgres://belfry@postgres/belfry?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
      BELFRY_SLOTS: "16"
      BELFRY_DRAIN_TIMEOUT: 1h
    # The drain, and then time in which to stop what is left and record it.
    stop_grace_period: 1h3m
    mem_limit: 8g
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    volumes: ["belfry:/data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9098/readyz"]
      interval: 10s
      start_period: 1m
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: belfry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=belfry]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  belfry:
  postgres:
