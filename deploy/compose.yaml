# Put the variables that docs/deploy.md lists in deploy/.env, then: docker compose -f deploy/compose.yaml up -d
name: jedi

services:
  jedi:
    image: jedi-ladder:0.1.0
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      JEDI_API_KEYS: ${JEDI_API_KEYS:?set the keys of your clients},${PROMETHEUS_KEY:?set a key for Prometheus}
      JEDI_LOG_URL: postgresql://jedi@postgres/jedi
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
    env_file: .env # the rungs' keys
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ./jedi.toml:/etc/jedi/jedi.toml:ro
      - jedi:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 130s # drain_timeout, and time to write the log
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: jedi
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=jedi]
      interval: 3s
      retries: 20
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    secrets: [jedi_key]
    restart: unless-stopped

secrets:
  jedi_key:
    environment: PROMETHEUS_KEY

volumes:
  jedi:
  postgres:
  prometheus:
