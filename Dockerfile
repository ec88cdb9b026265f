# docker build -t fewtab .
#
# On Linux, the package index's torch brings CUDA's libraries, and runs on the CPU too. For a much smaller image that
# has the CPU build alone, pass --build-arg TORCH_INDEX= with the address that pytorch.org gives for it.
FROM python:3.14-slim-trixie

# DVC needs git. Debian's stable release fixes its version.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*

ARG TORCH_INDEX=""
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements.lock /opt/fewtab/
# The lock fixes each version.
# hadolint ignore=DL3013
RUN pip install --constraint /opt/fewtab/requirements.lock ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch
COPY . /opt/fewtab/
# hadolint ignore=DL3013
RUN pip install --constraint /opt/fewtab/requirements.lock "/opt/fewtab[postgres]"

# On CUDA, torch would compile a few kernels with Triton, which needs a C compiler. Its prebuilt kernels need none.
ENV TORCH_DISABLE_NATIVE_JIT=1

ENV DO_NOT_TRACK=1 \
    DVC_NO_ANALYTICS=1 \
    GX_ANALYTICS_ENABLED=false \
    HF_HUB_DISABLE_TELEMETRY=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_SERVER_ANALYTICS_ENABLED=false

# A new named volume takes the owner of the folder that it is mounted on.
RUN useradd --create-home --uid 1000 fewtab \
    && install -d -o fewtab -g fewtab /workspace /artifacts /home/fewtab/.cache
USER 1000
WORKDIR /workspace
CMD ["fewtab", "--help"]
