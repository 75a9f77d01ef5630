FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/showtell \
    && /opt/showtell/bin/pip install --no-cache-dir -c /source/constraints.txt '/source[import]'
# The default models, the writer among them, are part of the image, so a container needs no network.
# The voice model is fetched with pip, so pip goes only afterwards.
RUN SHOWTELL_MODEL_DIR=/models /opt/showtell/bin/showtell models download \
    && /opt/showtell/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim
# llama.cpp, which runs the writer, needs the system's OpenMP library. The fonts are for notes as PDF, in any script.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 fonts-dejavu-core fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home showtell && install -d -o showtell -m 700 /data
COPY --from=build /opt/showtell /opt/showtell
COPY --from=build --chown=showtell /models /models
ENV PATH=/opt/showtell/bin:$PATH SHOWTELL_DATA_DIR=/data SHOWTELL_MODEL_DIR=/models
USER showtell
WORKDIR /data
VOLUME /data
EXPOSE 8000
# `serve` listens on the first port, and `worker` on the second.
HEALTHCHECK --start-period=60s CMD for port in 8000 8001; do no_proxy=127.0.0.1 \
    python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:$port/readyz')" && exit 0; done; exit 1
ENTRYPOINT ["showtell"]
CMD ["serve", "--host", "0.0.0.0"]
