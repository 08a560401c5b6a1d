# The service, a worker and PostgreSQL. docs/operations.md has the steps.
name: heldout

x-heldout: &heldout
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  environment:
    HELDOUT_HOME: /etc/heldout
    HELDOUT_DATABASE_URL: postgresql://heldout@database/heldout
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
  volumes:
    - ./home:/etc/heldout:ro
    - keys:/var/lib/heldout-keys # writable, since the erasure list is beside the keyring
  depends_on:
    database: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 40s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  serve:
    <<: *heldout
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *heldout
    command: [worker, --port, "8080"]

  cases: # docker compose run --rm --service-ports cases add SUITE FILE
    <<: *heldout
    profiles: [by-hand]
    restart: "no"
    healthcheck: {disable: true}
    ports: ["127.0.0.1:8081:8081"] # the page for reviewing scans
    volumes:
      - ./home:/etc/heldout:ro
      - keys:/var/lib/heldout-keys
      - reviews:/var/lib/heldout

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: heldout
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, heldout]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
  reviews: # unfinished reviews of scans, encrypted
  keys: # apart from the database, so that no backup of one holds the other
