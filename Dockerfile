FROM python:3.11-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir -c constraints.txt . \
    && useradd --create-home showtell \
    && install -d -o showtell /data /models

USER showtell
WORKDIR /data
ENV SHOWTELL_DATA_DIR=/data SHOWTELL_MODEL_DIR=/models
# The models are part of the image, so a container needs no network.
RUN showtell models download

VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["showtell"]
CMD ["serve", "--host", "0.0.0.0"]
