# Build from the repository's root: docker build -f infra/Dockerfile -t ghvae .
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

# pycld2 has no wheel for arm64, and is compiled there.
RUN [ "$(uname -m)" = x86_64 ] || { \
    apt-get update && apt-get install -y --no-install-recommends g++ && rm -r /var/lib/apt/lists/*; }

# The CPU build of torch comes first: PyPI's brings 3 GB of CUDA.
COPY infra/constraints.txt /tmp/constraints.txt
RUN pip install --no-deps -c /tmp/constraints.txt torch \
    --index-url https://download.pytorch.org/whl/cpu

COPY . /src
RUN pip install -c /tmp/constraints.txt "/src[postgres,s3,transformers]"

RUN useradd --create-home --uid 1000 ghvae \
    && install -d -o ghvae -g ghvae /data /data/home /data/artifacts /data/prefect
USER ghvae
WORKDIR /data
ENV GHVAE_HOME=/data/home HF_HOME=/data/home/huggingface

CMD ["ghvae", "serve"]
