# One study, kept fresh on a schedule: NEWSTIDE_STUDY=/path/to/study docker compose up --wait
# docs/scaling.md has the settings.
name: newstide

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-newstide}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-newstide}

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 12
  start_period: 60s

services:
  postgres:
    image: postgres:18.6
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-prefect}
      POSTGRES_DB: prefect
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=prefect]

  prefect:
    image: prefecthq/prefect:3.10.0-python3.11
    restart: unless-stopped
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      # In parts rather than as one URL, so that the password may hold any character.
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:-prefect}
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      DO_NOT_TRACK: "1"
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:4200/api/ready")

  mongo:
    # Not 8, which refuses to start on Linux 6.19 to 7.0.13 (SERVER-121912).
    image: mongo:7.0.41
    profiles: [mongodb]
    restart: unless-stopped
    ports:
      - 127.0.0.1:27017:27017
    volumes:
      - mongo7:/data/db
    healthcheck:
      <<: *health
      test: [CMD, mongosh, --quiet, --eval, "db.adminCommand('ping')"]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - mini
      - -dir=/data
      - -ip=s3
      - -master.telemetry=false
      - -webdav=false
      - -admin.ui=false
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports:
      - 127.0.0.1:8333:8333
    volumes:
      - s3:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  worker:
    build: { context: ., dockerfile: infra/Dockerfile, target: base }
    restart: unless-stopped
    init: true
    user: ${NEWSTIDE_USER:-1000:1000}
    # Each step can be repeated, so a restart brings the deployments up to date.
    command:
      - sh
      - -ec
      - |
        python /opt/newstide/setup/create_bucket.py newstide
        prefect work-pool create newstide --type process --overwrite
        prefect --no-prompt deploy --all --prefect-file /opt/newstide/setup/prefect.yaml
        exec prefect worker start --pool newstide --limit 1 --with-healthcheck
    environment:
      <<: *s3-keys
      AWS_ENDPOINT_URL_S3: http://s3:8333
      AWS_DEFAULT_REGION: us-east-1
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: "8080"
      NEWSTIDE_STUDY: /study
      NYT_API_KEY: ${NYT_API_KEY:-}
      MEDIACLOUD_API_KEY: ${MEDIACLOUD_API_KEY:-}
      XDG_STATE_HOME: /var/lib/newstide
    volumes:
      - type: bind
        source: ${NEWSTIDE_STUDY:-./study}
        target: /study
        bind: { create_host_path: false }
      - state:/var/lib/newstide
    depends_on:
      prefect: { condition: service_healthy }
      mongo: { condition: service_healthy, required: false }
      s3: { condition: service_healthy }
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8080/health")

volumes:
  postgres:
  mongo7: # named for the version, since 7 cannot open what 8 stored
  s3:
  state: # the count of the day's requests to each API
