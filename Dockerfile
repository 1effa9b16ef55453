FROM python:3.11-slim AS build
RUN python -m venv /opt/hitl
COPY . /source
RUN /opt/hitl/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[apprise]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home hitl && install -d -o hitl -m 700 /data
COPY --from=build /opt/hitl /opt/hitl
ENV PATH=/opt/hitl/bin:$PATH HITL_DATA_DIR=/data PYTHONUNBUFFERED=1
USER hitl
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["hitl"]
CMD ["serve", "--host", "0.0.0.0"]
