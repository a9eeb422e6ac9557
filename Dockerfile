# docker build --tag dragoman:cpu .
# docker build --tag dragoman:cuda --target cuda .

FROM python:3.11-slim-bookworm AS build
ENV PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN python -m venv /opt/dragoman

# pyproject.toml asks for ONNX Runtime's GPU wheel, since an extra cannot swap one wheel for
# another. This image takes the CPU wheel, and so leaves out 300 MB of CUDA code.
FROM build AS build-cpu
COPY pyproject.toml constraints.txt ./
# The cache mount spares a rebuild the downloads, and is no part of any layer.
RUN --mount=type=cache,target=/root/.cache/pip \
    python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && sed --in-place -e '/^cuda-bindings/d' -e 's/^onnxruntime-gpu/onnxruntime/' requirements.txt \
    && /opt/dragoman/bin/pip install --constraint constraints.txt --requirement requirements.txt
COPY . .
# A server needs no installer, no library's tests and no ONNX Runtime scripts: 50 MB together.
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/dragoman/bin/pip install --no-deps . \
    && /opt/dragoman/bin/pip uninstall --yes pip setuptools \
    && find /opt/dragoman -type d \( -path '*/numpy/*/tests' -o -path '*/numpy/tests' \
        -o -path '*/onnx/backend/test' -o -path '*/onnxruntime/transformers' \) \
        -prune -exec rm -r {} +

# NVIDIA's libraries come as wheels and the driver from the host, so no CUDA base image is needed.
FROM build AS build-cuda
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/dragoman/bin/pip install --constraint constraints.txt ".[cuda]"

FROM python:3.11-slim-bookworm AS runtime
# A translated PDF is set in these: Noto for every script, and faces that measure as Office's do.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-noto-cjk \
        fonts-liberation2 fonts-crosextra-carlito fonts-crosextra-caladea \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home dragoman \
    && install --directory --owner dragoman --group dragoman \
        /models /state /home/dragoman/.cache
# Uploads are spooled to TMPDIR, which should be a disk even where /tmp is memory.
# The image listens on every address, and a container that has lost its volumes cannot know that
# it had keys. So it needs one, unless DRAGOMAN_REQUIRE_KEY=false says otherwise.
ENV PATH=/opt/dragoman/bin:$PATH \
    TMPDIR=/home/dragoman/.cache \
    XDG_STATE_HOME=/state \
    DRAGOMAN_HOME=/models \
    DRAGOMAN_REQUIRE_KEY=true \
    DRAGOMAN_HOST=0.0.0.0 \
    DRAGOMAN_PORT=8000
WORKDIR /home/dragoman
USER 10001:10001
EXPOSE 8000
# The long start period is for a first start, which downloads the models.
HEALTHCHECK --interval=15s --timeout=5s --start-period=15m \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['DRAGOMAN_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["dragoman"]
CMD ["serve"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/dragoman /opt/dragoman

# Last, so that it is the default.
FROM runtime AS cpu
COPY --from=build-cpu /opt/dragoman /opt/dragoman
