FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY pipelines pipelines
COPY sql sql
RUN python -m venv /opt/closeout \
    && /opt/closeout/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres,clickhouse]'

FROM python:3.11-slim
COPY --from=build /opt/closeout /opt/closeout
RUN useradd --system --create-home closeout && install -d -o closeout -m 700 /data
ENV PATH=/opt/closeout/bin:$PATH CLOSEOUT_DIR=/data
USER closeout
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["closeout"]
# The server refuses to listen beyond loopback until a token exists.
CMD ["up", "--host", "0.0.0.0"]
