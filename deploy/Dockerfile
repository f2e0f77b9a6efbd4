# From the repository's root: docker build -f deploy/Dockerfile -t deepcuts:0.2.0 .

# The full image has a compiler, for platforms on which a dependency has no wheel.
FROM python:3.11-bookworm AS build
COPY . /source
RUN python -m venv /opt/deepcuts
# For example, what tracing needs.
ARG EXTRA_PACKAGES=""
RUN /opt/deepcuts/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source $EXTRA_PACKAGES

FROM python:3.11-slim-bookworm
# implicit's wheel links to OpenMP, and does not bundle it.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/*
COPY --from=build /opt/deepcuts /opt/deepcuts
COPY deploy/image/ /usr/local/bin/
ENV PATH=/opt/deepcuts/bin:$PATH
# Numba keys its cache by CPU, so kernels for the builder's own would be compiled again on any other.
# The entry point raises this to x86-64-v3 where it can.
ENV NUMBA_CPU_NAME=generic
ENV BUILT_KERNELS=/opt/kernels
# The demo runs every service and job, which compiles their kernels and proves the install.
RUN build-kernels deepcuts demo
# Only /tmp needs to be writable.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels
WORKDIR /tmp
USER 65532:65532
EXPOSE 7700
ENTRYPOINT ["with-kernels", "deepcuts"]
CMD ["--help"]
