FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/showtell \
    && /opt/showtell/bin/pip install --no-cache-dir -c /source/constraints.txt /source \
    && /opt/showtell/bin/pip uninstall --yes pip setuptools
# The models are part of the image, so a container needs no network.
RUN SHOWTELL_MODEL_DIR=/models /opt/showtell/bin/showtell models download

FROM python:3.11-slim
RUN useradd --create-home showtell && install -d -o showtell -m 700 /data
COPY --from=build /opt/showtell /opt/showtell
COPY --from=build --chown=showtell /models /models
ENV PATH=/opt/showtell/bin:$PATH SHOWTELL_DATA_DIR=/data SHOWTELL_MODEL_DIR=/models
USER showtell
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from urllib.request import *; build_opener(ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["showtell"]
CMD ["serve", "--host", "0.0.0.0"]
