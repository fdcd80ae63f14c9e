# Adds a server for the verifier's language model. Paths are from deploy/. See docs/judges.md.
#   jedi export lm --out deploy/verifier/model
#   docker compose -f deploy/compose.yaml -f deploy/verifier/compose.yaml up -d
services:
  jedi:
    environment:
      VERIFIER_KEY: ${VERIFIER_KEY:?set a key for the verifier}
    volumes:
      - ./verifier/jedi.toml:/etc/jedi/jedi.toml:ro
    depends_on:
      verifier:
        condition: service_healthy # the gateway probes it at the start

  verifier:
    image: vllm/vllm-openai:${VLLM_TAG:-latest}
    command:
      - --model=/model
      - --served-model-name=jedi-verifier
      - --dtype=float16 # bfloat16 would round a verdict's logit to an eighth
      - --max-model-len=8192
    environment:
      VLLM_API_KEY: ${VERIFIER_KEY}
      VLLM_NO_USAGE_STATS: "1"
    volumes:
      - ./verifier/model:/model:ro
    shm_size: 1gb
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 5s
      start_period: 10m
    restart: unless-stopped
