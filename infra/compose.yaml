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

x-server: &server
  HOME_SECRET: ${HOME_SECRET:?Set it in infra/.env to what ghvae-home/secret holds}
  PGPASSWORD: ${POSTGRES_PASSWORD} # apart from the address, where it would need escaping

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
    command:
      - python
      - -m
      - ghvae.server.container
      - prefect
      - --host=0.0.0.0
      - --port=4200
      - --database=postgresql+asyncpg://ghvae@postgres:5432/prefect
      - --files=/data/prefect
    environment: *server
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx, os; httpx.get('http://127.0.0.1:4200/api/health', auth=('ghvae', os.environ['HOME_SECRET'])).raise_for_status()"]

  mlflow:
    <<: *ghvae
    command:
      - python
      - -m
      - ghvae.server.container
      - mlflow
      - --host=0.0.0.0
      - --port=5000
      - --database=postgresql+psycopg2://ghvae@postgres:5432/mlflow
      - --files=/data/artifacts
    environment: *server
    ports: ["127.0.0.1:5000:5000"]
    volumes:
      - artifacts:/data/artifacts
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx, os; httpx.get('http://127.0.0.1:5000/health', auth=('ghvae', os.environ['HOME_SECRET'])).raise_for_status()"]

  ghvae:
    <<: *ghvae
    command: [ghvae, serve]
    env_file: .env
    environment:
      GHVAE_HOME: /data/home
      USER: ghvae # HOME_OWNER may have no name in the image, and torch asks for one
      HOME: /tmp
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: ghvae:${HOME_SECRET}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: ghvae
      MLFLOW_TRACKING_PASSWORD: ${HOME_SECRET}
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
