# One of each service, and Redis, on one machine. See docs/deploying.md.
name: deepcuts

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-deepcuts: &deepcuts
  <<: *confined
  image: deepcuts:0.2.0
  pull_policy: never
  init: true
  tmpfs: [/tmp]

x-server: &server
  <<: *deepcuts
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, is-ready]
    interval: 10s
    start_period: 5m

x-server-variables: &server-variables
  DEEPCUTS_LISTEN: 0.0.0.0:7700
  DEEPCUTS_HEALTH_LISTEN: 127.0.0.1:7701
  DEEPCUTS_METRICS_LISTEN: 0.0.0.0:9090
  DEEPCUTS_READ_TOKEN: ${READ_TOKEN:?run deploy/new-secrets}
  DEEPCUTS_LISTENER_TOKEN: ${LISTENER_TOKEN:-}
  DEEPCUTS_REPLICA_TOKEN: ${REPLICA_TOKEN:?run deploy/new-secrets}

x-follower: &follower
  <<: *server
  depends_on: [tag-graph]
  environment:
    <<: *server-variables
    DEEPCUTS_TAG_GRAPH_ADDRESS: tag-graph:7700

services:
  redis:
    <<: *confined
    image: redis:8.2
    user: redis
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/new-secrets}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      # A dump would keep erased listeners.
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 5m

  tag-graph:
    <<: *server
    # The others use the image that this builds.
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, tag-graph]
    depends_on:
      redis:
        condition: service_healthy
    environment:
      <<: *server-variables
      DEEPCUTS_WRITE_TOKEN: ${WRITE_TOKEN:?run deploy/new-secrets}
      DEEPCUTS_REDIS: redis://:${REDIS_PASSWORD}@redis:6379
    ports: ["127.0.0.1:7701:7700"]

  recommender:
    <<: *follower
    command: [serve, recommender]
    ports: ["127.0.0.1:7702:7700"]

  evaluation:
    <<: *follower
    command: [serve, evaluation]
    ports: ["127.0.0.1:7703:7700"]

  language:
    <<: *follower
    command: [serve, language]
    ports: ["127.0.0.1:7704:7700"]

  # Any other command, as in: docker compose run --rm job train
  job:
    <<: *deepcuts
    profiles: [job]
    environment:
      DEEPCUTS_TOKEN: ${JOB_TOKEN:?run deploy/new-secrets}
      DEEPCUTS_READ_TOKEN: ${READ_TOKEN:?run deploy/new-secrets}
      DEEPCUTS_TAG_GRAPH_ADDRESS: tag-graph:7700
      DEEPCUTS_RECOMMENDER_ADDRESS: recommender:7700
      DEEPCUTS_EVALUATION_ADDRESS: evaluation:7700
      DEEPCUTS_LANGUAGE_ADDRESS: language:7700

volumes:
  redis:
