# ghvae with PostgreSQL behind Prefect and MLflow. docs/operations.md has the steps.
name: ghvae

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, unlike the default

# One image for all three, so that clients and servers are of one version.
x-ghvae: &ghvae
  <<: *service
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  stop_grace_period: 45s

x-health: &health
  interval: 10s
  start_period: 5m

services:
  postgres:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: ghvae
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Copy infra/env.example to infra/.env and fill it in}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *health
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, ghvae]

  prefect:
    <<: *ghvae
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_HOME: /data/prefect
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://ghvae@postgres:5432/prefect
      PGPASSWORD: ${POSTGRES_PASSWORD} # apart from the URL, where it would need escaping
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_LOGGING_LEVEL: WARNING
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD: P30D
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/prefect/ui
      DO_NOT_TRACK: "true"
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *ghvae
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --backend-store-uri=postgresql+psycopg2://ghvae@postgres:5432/mlflow
      - --artifacts-destination=/data/artifacts
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
      - --uvicorn-opts=--log-level warning
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
      MLFLOW_DISABLE_AGENT_HINT: "true"
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_MODEL_CATALOG_URI: ""
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      DO_NOT_TRACK: "true"
    ports: ["127.0.0.1:5000:5000"]
    volumes:
      - artifacts:/data/artifacts
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  ghvae:
    <<: *ghvae
    command: [ghvae, serve]
    env_file: .env
    environment:
      GHVAE_HOME: /data/home
      USER: ghvae # HOME_OWNER may have no name in the image, and torch asks for one
      HOME: /tmp
      PREFECT_API_URL: http://prefect:4200/api
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes:
      # A folder of the host, so that ghvae.toml, watched folders and the report are at hand.
      - type: bind
        source: ../ghvae-home
        target: /data/home
        bind: { create_host_path: false }
    user: ${HOME_OWNER:-1000:1000}
    depends_on:
      prefect: { condition: service_healthy }
      mlflow: { condition: service_healthy }

volumes:
  postgres:
  artifacts:
