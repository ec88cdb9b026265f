# Prefect and MLflow on Postgres, and a worker that serves the deployments.
#
#   POSTGRES_PASSWORD=... docker compose up --build
#
# Inside its container a server listens on that container's interfaces. The host publishes it on loopback only.
name: fewtab

x-fewtab: &fewtab
  build: .
  init: true
  restart: unless-stopped

x-health: &health
  interval: 5s
  retries: 60

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fewtab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits}
      POSTGRES_DB: prefect
    configs:
      - source: second-database
        target: /docker-entrypoint-initdb.d/mlflow.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fewtab]

  prefect:
    <<: *fewtab
    command: uvicorn --factory fewtab.pipeline.prefect_server:create_app --host 0.0.0.0 --port 4200 --no-access-log
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://fewtab:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
      FEWTAB_PREFECT_HOST: prefect
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  mlflow:
    <<: *fewtab
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 1 --artifacts-destination /artifacts
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://fewtab:${POSTGRES_PASSWORD}@postgres/mlflow
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow:5000,127.0.0.1:5000,127.0.0.1:${MLFLOW_PORT:-5001},localhost:${MLFLOW_PORT:-5001}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
    ports:
      - 127.0.0.1:${MLFLOW_PORT:-5001}:5000  # macOS's AirPlay holds the host's 5000
    volumes:
      - artifacts:/artifacts
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  worker:
    <<: *fewtab
    command: [sh, -c, 'test -f params.yaml || fewtab init . --preset "$$PRESET" && fewtab upgrade && exec fewtab up']
    shm_size: 2gb  # torch's loader workers pass batches through shared memory, of which Docker gives 64 MB
    environment:
      PRESET: ${PRESET:-demo}
      PREFECT_API_URL: http://prefect:4200/api
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes:
      - workspace:/workspace
      - cache:/home/fewtab/.cache
    depends_on:
      prefect: {condition: service_healthy}
      mlflow: {condition: service_healthy}

configs:
  second-database:
    content: CREATE DATABASE mlflow;

volumes:
  artifacts:
  cache:
  postgres:
  workspace:
