# Dragoman, Prometheus and Grafana. Choices go in .env, which is optional: see .env.example.

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local  # rotates, which the default driver does not

services:
  dragoman:
    <<: *confined
    image: dragoman:cpu
    pull_policy: never  # it is built here; a registry's image of this name would be a stranger's
    build:
      context: .
      target: cpu
    depends_on:
      share-models:
        condition: service_completed_successfully
      postgres:
        condition: service_healthy
        required: false  # only with its profile
    restart: unless-stopped
    # The default deadline and a margin, so that every accepted request is answered.
    stop_grace_period: ${STOP_GRACE_PERIOD:-620s}
    ports:
      - "${DRAGOMAN_HOST:-127.0.0.1}:${DRAGOMAN_PORT:-8000}:8000"
    read_only: true
    tmpfs:
      - /tmp:size=256m
    volumes:
      - ./models:/models
      - state:/state  # remembers that there are keys, should ./models be lost
      - cache:/home/dragoman/.cache
    ulimits:
      nofile: 65536
    # A name without a value is passed on from .env or the shell, if it is set there.
    environment:
      - DRAGOMAN_MODEL
      - DRAGOMAN_PAIRS=${DRAGOMAN_PAIRS:-all}
      - DRAGOMAN_ESCALATE_TO
      - DRAGOMAN_ESCALATE_BELOW
      - DRAGOMAN_OPENAI_API_KEY
      - DRAGOMAN_FIREFOX_REGISTRY
      - DRAGOMAN_DEVICE
      - DRAGOMAN_PRECISION
      - DRAGOMAN_THREADS
      - DRAGOMAN_PROCESSES
      - DRAGOMAN_CACHE_SIZE
      - DRAGOMAN_SEGMENT_TOKENS
      - DRAGOMAN_MEMORY_MB
      - DRAGOMAN_SHORTLIST
      - DRAGOMAN_INT8_CACHE
      - DRAGOMAN_KERNELS
      - DRAGOMAN_CUDA_GRAPHS
      - DRAGOMAN_GUESSES
      - DRAGOMAN_API_KEY
      - DRAGOMAN_API_KEY_FILE
      # Without a key only while the port is published on loopback, as it is by default.
      - DRAGOMAN_REQUIRE_KEY=${DRAGOMAN_REQUIRE_KEY:-${DRAGOMAN_HOST:+true}}
      - DRAGOMAN_DATABASE_URL
      - DRAGOMAN_RATE_LIMIT
      - DRAGOMAN_CORS_ORIGIN
      - DRAGOMAN_ALLOWED_HOST
      - DRAGOMAN_METRICS_PORT=8001  # for Prometheus, and not published
      - DRAGOMAN_MAX_BODY_BYTES
      - DRAGOMAN_MAX_ITEMS
      - DRAGOMAN_MAX_CHARACTERS
      - DRAGOMAN_MAX_DEPTH
      - DRAGOMAN_MAX_FILE_BYTES
      - DRAGOMAN_MAX_FILE_CHARACTERS
      - DRAGOMAN_MAX_IMPORT_BYTES
      - DRAGOMAN_DOCUMENT_BYTES
      - DRAGOMAN_DOCUMENT_SECONDS
      - DRAGOMAN_REVIEW_SECONDS
      - DRAGOMAN_QUEUE_CHARACTERS
      - DRAGOMAN_DEADLINE
      - DRAGOMAN_READ_TIMEOUT
      - DRAGOMAN_LOG_LEVEL
      - DRAGOMAN_FONTS
      - FORWARDED_ALLOW_IPS
      - HF_TOKEN
      - HF_ENDPOINT
      - HF_HUB_OFFLINE
      - HTTPS_PROXY
      - NO_PROXY

  # Gives the server's group the use of ./models, whoever owns it. The owner stays the same.
  # Where that is refused, as on NFS, the folder may be usable anyway: the server says if it is not.
  share-models:
    <<: *confined
    image: busybox:1.37
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    network_mode: none
    volumes:
      - ./models:/models
    command: [sh, -c, "chgrp -hR 10001 /models && chmod -R g+rwX /models || true"]

  # docker compose --profile postgres up, with the password and the URL in .env
  postgres:
    <<: *confined
    profiles: [postgres]
    image: postgres:17
    user: postgres
    restart: unless-stopped
    volumes:
      - postgres:/var/lib/postgresql/data
    environment:
      - POSTGRES_USER=dragoman
      - POSTGRES_PASSWORD
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dragoman]
      interval: 5s

  # docker compose --profile llama up, with a GGUF file in ./models and its name in .env
  llama:
    <<: *confined
    profiles: [llama]
    image: ghcr.io/ggml-org/llama.cpp:server
    depends_on:
      share-models:
        condition: service_completed_successfully
    user: "10001:10001"
    restart: unless-stopped
    read_only: true
    volumes:
      - ./models:/models:ro
    environment:
      - LLAMA_ARG_MODEL=/models/${LLAMA_MODEL:-model.gguf}
      - LLAMA_ARG_HOST=0.0.0.0
      - LLAMA_ARG_PORT=8080
      # As many slots as Dragoman has calls in flight, with 4,096 tokens for each.
      - LLAMA_ARG_N_PARALLEL=4
      - LLAMA_ARG_CTX_SIZE=16384

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - "${MONITORING_HOST:-127.0.0.1}:${PROMETHEUS_PORT:-9090}:9090"
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.cors.origin=none  # by default, any website may read its replies

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports:
      - "${MONITORING_HOST:-127.0.0.1}:${GRAFANA_PORT:-3000}:3000"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    environment:
      # Anyone who can reach it may look, and there is no account with a password to guess.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/dragoman.json
      # Each of these would otherwise contact another host.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PLUGIN_ADMIN_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"

  # docker compose --profile loadtest up
  locust:
    <<: *confined
    profiles: [loadtest]
    image: locustio/locust:2.48.0
    depends_on:
      dragoman:
        condition: service_healthy
    ports:
      - "127.0.0.1:${LOCUST_PORT:-8089}:8089"
    volumes:
      - ./loadtest:/loadtest:ro
    environment:
      - LOCUST_API_KEY
    command: [--locustfile, /loadtest/locustfile.py, --host, "http://dragoman:8000"]

volumes:
  cache:
  postgres:
  prometheus:
  state:
