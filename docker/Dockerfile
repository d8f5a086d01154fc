# From the repository's root: docker build -f docker/Dockerfile --target cpu|cuda|trainer .
ARG BASE=python:3.14-slim-trixie

FROM ${BASE} AS source
COPY pyproject.toml README.md LICENSE /source/
COPY service /source/service
COPY trainer /source/trainer
COPY models/en_ewt /source/models/en_ewt
ENV PIP_NO_CACHE_DIR=1
RUN python3 -m venv /opt/udserve

FROM source AS cpu-packages
# The CPU build of ONNX Runtime is a fraction of the size, and the two cannot be installed together.
RUN /opt/udserve/bin/pip install /source \
    && /opt/udserve/bin/pip uninstall --yes onnxruntime-gpu \
    && /opt/udserve/bin/pip install onnxruntime

FROM source AS cuda-packages
RUN /opt/udserve/bin/pip install "/source[cuda]"

FROM source AS trainer-packages
RUN /opt/udserve/bin/pip install "/source[train]"

# A server writes nothing outside /tmp, so the root file system can be read-only.
FROM ${BASE} AS runtime
ENV PATH=/opt/udserve/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba UDSERVE_MODELS=/models
ENV ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1
USER 10001:10001

FROM runtime AS trainer
COPY --chown=10001:10001 models /models
COPY --from=trainer-packages /opt/udserve /opt/udserve
COPY trainer/recipes /recipes
# PyTorch looks the user's name up, and this one has no entry in /etc/passwd.
ENV USER=udserve
# It would build Triton kernels with a C compiler, which this image lacks.
ENV TORCH_DISABLE_NATIVE_JIT=1
WORKDIR /work
ENTRYPOINT ["udserve-train"]

FROM cpu-packages AS chosen-models
# Names of models, as in "fr de pt_bosque-large". The default is all, with the large ones unbuilt.
ARG LANGUAGES=""
COPY models /all
RUN if [ -z "$LANGUAGES" ]; then mv /all /models; \
    else /opt/udserve/bin/udserve install $LANGUAGES --from /all --models /models; fi

FROM runtime AS server
COPY --from=chosen-models /models /models
ENV UDSERVE_HOST=0.0.0.0 UDSERVE_PORT=8000 UDSERVE_PRELOAD=en_ewt
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:' + os.environ['UDSERVE_PORT'] + '/healthz')"]
ENTRYPOINT ["udserve"]
CMD ["serve"]

FROM server AS cuda
COPY --from=cuda-packages /opt/udserve /opt/udserve
ENV UDSERVE_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM server AS cpu
COPY --from=cpu-packages /opt/udserve /opt/udserve
ENV UDSERVE_DEVICE=cpu
