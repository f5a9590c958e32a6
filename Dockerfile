FROM python:3.14-slim

RUN --mount=target=/source,rw pip install --no-cache-dir /source

RUN useradd --create-home --uid 10001 lahjat
USER 10001
WORKDIR /home/lahjat

# Numba keeps compiled code beside the source unless told otherwise, and only root may write there.
ENV NUMBA_CACHE_DIR=/home/lahjat/.cache/numba PYTHONUNBUFFERED=1

EXPOSE 6066
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m CMD ["python", "-c", \
    "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/ready' % os.getenv('LAHJAT_WEB_PORT', 6066))"]

CMD ["lahjat", "worker"]
