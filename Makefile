TOOLS := $(CURDIR)/.tools
export PATH := $(CURDIR)/.venv/bin:$(PATH):$(TOOLS)/redis/bin:$(TOOLS)/k6/bin:$(TOOLS)/node/bin:$(TOOLS)/buildah/bin
BIN := .venv/bin

.PHONY: demo install venv test sung-test image-test lint protos baseline bench load redis k6 test-tools constraints

demo: .venv/.installed
	$(BIN)/deepcuts demo

install: .venv/.installed

test: .venv/.installed-dev redis test-tools
	$(BIN)/pytest $(ARGS)

sung-test: .venv/.installed-sung
	scripts/provide-espeak
	$(BIN)/pytest -m whisper tests/audio/sung $(ARGS)

image-test: .venv/.installed-dev redis
	scripts/provide-tool buildah buildah buildah
	scripts/build-on-stand-in .tools/image
	$(BIN)/pytest -m image tests/deploy $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos
	scripts/check-contracts protos
	scripts/check-stubs

protos: .venv/.installed-dev
	$(BIN)/buf format --write protos
	scripts/generate-stubs shared

# Run at each release. From then on, lint also guards what the release added to the contracts.
baseline: .venv/.installed-dev
	scripts/check-contracts protos
	$(BIN)/buf build protos --exclude-source-info --output protos/baseline.binpb

bench: .venv/.installed-sung redis k6
	$(BIN)/python -m benchmarks $(ARGS)

load: .venv/.installed-dev k6
	$(BIN)/python -m deploy.load

redis:
	scripts/provide-redis

k6:
	scripts/provide-tool k6 k6 k6

# A tool that cannot be had is no error here. Its tests are skipped, or fail if CI is set.
test-tools:
	-scripts/provide-tool kubernetes kube-apiserver kubernetes-server kubernetes-client kustomize etcd
	-$(MAKE) --no-print-directory k6
	-scripts/provide-tool node npm nodejs && scripts/provide-node-packages
	-scripts/provide-tool grpcurl grpcurl grpcurl
	-scripts/provide-tool curl curl curl
	-scripts/provide-chromium

# Pins whatever is installed. To upgrade, upgrade inside .venv first.
constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt

venv:
	@scripts/provide-venv

# Numba keeps a cached kernel although one that it calls, in another file, has changed.
.venv/.kernels: $(shell grep -rl --include='*.py' 'deepcuts_core.kernels.jit' shared services) | venv
	find shared services -name '*.nb[ic]' -delete
	touch $@

.venv/.installed: pyproject.toml constraints.txt | venv .venv/.kernels
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | venv .venv/.kernels
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-sung: .venv/.installed-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[sung]'
	touch $@
