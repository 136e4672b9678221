# docker build -t mdv-dash .
# docker run -p 8050:8050 -v mdv-data:/data mdv-dash
# The server prints the address with its access token. To choose the token: -e MDV_DASH_TOKEN=...
FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    NUMBA_CACHE_DIR=/var/cache/mdv-dash

WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY pyproject.toml README.md ./
COPY assets assets
COPY mdv_dash mdv_dash
RUN pip install --no-deps .

RUN useradd --create-home --uid 1000 mdv && install -d -o mdv -g mdv /data "$NUMBA_CACHE_DIR"
USER mdv
WORKDIR /data

# Compiles the kernels that a small table needs, so that a new container need not.
RUN python -c "import mdv_dash; from mdv_dash.examples import EXAMPLES; mdv_dash.analyze(EXAMPLES['lab'].load())"

VOLUME /data
EXPOSE 8050
# Dash answers every unknown path with 200, so the body is what counts.
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import sys, urllib.request as web; sys.exit(web.urlopen('http://127.0.0.1:8050/healthz', timeout=8).read() != b'OK')"]
CMD ["mdv-dash", "serve", "--host", "0.0.0.0", "--port", "8050", "--data-dir", "/data", "--no-browser"]
