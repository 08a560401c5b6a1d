# Build from the repository's root: docker build -f deploy/Dockerfile -t heldout .
FROM python:3.11-slim-bookworm AS build

ENV HELDOUT_CACHE=/opt/heldout/cache PATH=/opt/heldout/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/heldout && pip install --no-deps --require-hashes -r requirements.txt
COPY . .
# Anonymising a line of English and one of German fetches both name models, so the container never needs to.
RUN pip install --no-deps . \
    && printf '{"input": "%s"}\n' "Ask Sara Karimi." "Frau Muster hat die Miete nicht bezahlt." > /tmp/example.jsonl \
    && heldout anonymise /tmp/example.jsonl \
    && chmod -R a+rX /opt/heldout

FROM python:3.11-slim-bookworm

ENV HELDOUT_CACHE=/opt/heldout/cache PATH=/opt/heldout/bin:$PATH MPLCONFIGDIR=/tmp/matplotlib \
    HELDOUT_HOME=/var/lib/heldout HELDOUT_KEYRING=/var/lib/heldout-keys/heldout.keyring \
    HELDOUT_REVIEW_ADDRESS=0.0.0.0:8081
# Tesseract suggests boxes on scans, and FriBiDi lets Persian be written in them.
RUN apt-get update && apt-get install -y --no-install-recommends libfribidi0 tesseract-ocr tesseract-ocr-fas \
    && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --home-dir /var/lib/heldout heldout \
    && install -d -o heldout -m 700 /var/lib/heldout /var/lib/heldout-keys
COPY --from=build /opt/heldout /opt/heldout
USER 10001
WORKDIR /var/lib/heldout
# Not the scan review's 8081, which `docker run -P` would then publish to the whole network.
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz', timeout=8)"]
ENTRYPOINT ["heldout"]
CMD ["serve", "--host", "0.0.0.0"]
