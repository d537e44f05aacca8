# In a clone of Booth:
#   docker build --tag booth --file docs/examples/deploy/Dockerfile .

FROM python:3.15-slim AS build
WORKDIR /booth
COPY pyproject.toml pyscript.toml index.html README.md ./
COPY py py
RUN python -m venv /opt/booth && /opt/booth/bin/pip install --no-cache-dir '.[chat,postgres,redis]'

FROM python:3.15-slim
COPY --from=build /opt/booth /opt/booth
RUN useradd --create-home booth && install --directory --owner booth /data
USER booth
ENV PATH=/opt/booth/bin:$PATH
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/health')"]
ENTRYPOINT ["booth", "serve", "--host", "0.0.0.0", "--data", "/data"]
