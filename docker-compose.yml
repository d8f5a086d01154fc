# docker compose up                                       two CPU replicas behind HAProxy
# docker compose --profile gpu up balancer udserve-gpu    one GPU replica instead
x-replica: &replica
  read_only: true
  volumes: [/tmp] # request bodies are spooled here
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 10m
  environment:
    UDSERVE_API_KEY: ${UDSERVE_API_KEY:-}
  networks:
    default:
      aliases: [replicas]

services:
  udserve:
    <<: *replica
    build: { context: ., dockerfile: docker/Dockerfile, target: cpu }
    deploy:
      replicas: ${REPLICAS:-2}
      resources:
        limits: { cpus: "${CPUS:-1}" } # a replica starts one worker for each

  udserve-gpu:
    <<: *replica
    profiles: [gpu]
    build: { context: ., dockerfile: docker/Dockerfile, target: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  balancer:
    image: haproxy:lts-alpine
    read_only: true
    restart: unless-stopped
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    volumes: ["./docker/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    environment:
      BIND: ":8000"
      REPLICAS: replicas:8000
      DNS: 127.0.0.11:53 # Docker's own
