# From the repository's root: docker build -f deploy/Dockerfile -t jedi-ladder:0.1.0 .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
# "postgres,local" adds the language-model verifier, and PyTorch with it.
ARG EXTRAS=postgres
WORKDIR /source
COPY . .
RUN python -m venv /opt/jedi \
    && /opt/jedi/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]" \
    && mkdir /data

FROM ${BASE}
COPY --from=build /opt/jedi /opt/jedi
# The only folder that is written: the SQLite log and any downloaded model go here.
COPY --from=build --chown=10001:10001 /data /data
ENV PATH=/opt/jedi/bin:$PATH HOME=/data
USER 10001:10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["jedi"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--config", "/etc/jedi/jedi.toml"]
