# From the repository's root:
#   docker build --platform linux/amd64 -f infra/Dockerfile .     the AWS Batch worker
#   docker compose build                                          the Prefect worker

FROM python:3.11.13-slim-bookworm AS installed
COPY . /source
RUN python -m venv /opt/newstide \
 && /opt/newstide/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source[dask]"

FROM python:3.11.13-slim-bookworm AS base
COPY --from=installed /opt/newstide /opt/newstide
COPY infra/*.py deployments/prefect.yaml /opt/newstide/setup/
ENV PATH=/opt/newstide/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/var/cache/newstide \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    DO_NOT_TRACK=1
RUN useradd --uid 1000 newstide && install -d -m 1777 /var/cache/newstide /var/lib/newstide
USER newstide
WORKDIR /tmp

FROM base AS batch
# Numba files machine code under the processor's name. One fixed name, which every Fargate
# processor can run, lets a job use what is compiled here.
ENV NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=""
RUN python /opt/newstide/setup/compile_kernels.py
CMD ["newstide", "--version"]
