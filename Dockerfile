FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY migrations migrations
COPY service service
RUN python -m venv /opt/afterdraw \
 && /opt/afterdraw/bin/pip install --no-cache-dir --constraint constraints.txt '.[beacon,parquet,postgres]'

FROM python:3.11-slim
COPY --from=build /opt/afterdraw /opt/afterdraw
RUN useradd --uid 10001 afterdraw && install -d -m 0700 -o afterdraw /data
USER afterdraw
ENV PATH=/opt/afterdraw/bin:$PATH AFTERDRAW_DATA=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=5s --timeout=3s --start-period=20s \
  CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["afterdraw", "serve", "--host", "0.0.0.0", "--port", "8000"]
