FROM python:3.11-slim-trixie

# pg_dump and pg_restore for backups, of the same version as the server in compose.yaml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home truemark \
    && install --directory --owner truemark --group truemark --mode 700 /data /models

# Only the workers that run local models need `local`, which is 6 GB.
ARG EXTRAS=hosted,s3
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY judging /source/judging
COPY labeler /source/labeler
COPY truemark /source/truemark
RUN --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint /source/constraints.txt "/source[${EXTRAS}]"

USER 1000
WORKDIR /home/truemark
ENV TRUEMARK_DATA=/data HF_HOME=/models PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["truemark"]
CMD ["up", "--host", "0.0.0.0"]
