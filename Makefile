export CGO_ENABLED = 0

PYTHON ?= python3
VENV := .venv
PYTHON_PB := plugins/python/src/langkern/pb

.PHONY: build test lint bench generate verify dist arm

# In a checkout, the executable records its commit, whatever GOFLAGS says.
STAMP = $(shell git status --porcelain >/dev/null 2>&1 && echo -buildvcs=true)

build:
	go build $(STAMP) -o langkern .

# Offline. Tests on real data run if LANGKERN_DATA is set, those on real models if
# LANGKERN_TEST_MODELS is default or all, those of the Python SDK if LANGKERN_TEST_PYTHON is set,
# those on Temporal and an S3 store if LANGKERN_TEST_SERVERS is, and that on MLflow if
# LANGKERN_TEST_MLFLOW is. With TESTFLAGS= the slowest run too.
TESTFLAGS ?= -short
test:
	$(if $(LANGKERN_DATA),LANGKERN_DATA=$(abspath $(LANGKERN_DATA))) go test $(TESTFLAGS) ./...

lint: $(VENV)/checks
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not gofmt-ed: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	cd tools && go vet ./...
	go tool -modfile=tools/lint/go.mod golangci-lint run ./... ./core/internal/e2e/testdata/probe ./core/internal/e2e/testdata/fragile
	go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

# About an hour, with nothing else running. It installs the peers.
bench: build $(VENV)/reference $(VENV)/release
	go test -run '^$$' -bench . ./...
	$(VENV)/bin/python tools/bench/fitting.py ./langkern
	$(VENV)/bin/python tools/bench/writing.py ./langkern
	$(VENV)/bin/python tools/bench/starting.py ./langkern $(VENV)/release
	$(VENV)/bin/python tools/bench/sweep.py ./langkern
	$(VENV)/bin/python tools/bench/predicting.py ./langkern
ifdef LANGKERN_DATA
	$(VENV)/bin/python tools/bench/embedding.py ./langkern
	$(VENV)/bin/python tools/bench/judging.py ./langkern
	$(VENV)/bin/python tools/bench/labelling.py ./langkern
	$(VENV)/bin/python tools/bench/whole.py ./langkern
	$(VENV)/bin/python tools/bench/scaling.py ./langkern
else
	@echo "Set LANGKERN_DATA for the benchmarks on real data."
endif

# The last release, built from this repository's history.
RELEASE = 2ea3250
$(VENV)/release: $(VENV)/reference
	mkdir -p $@-source
	git archive $(RELEASE) | tar -x -C $@-source
	cd $@-source && go build -buildvcs=false -o ../release .
	rm -r $@-source

# The assembly kernels and the protocol's Go and Python code. All are committed.
generate: $(VENV)/checks
	cd tools && go run ./asmgen -out ../internal/linalg/kernels_amd64.s -stubs ../internal/linalg/kernels_amd64.go -pkg linalg -arm ../internal/linalg/kernels_arm64
	cd tools && go tool buf generate
	$(VENV)/bin/python -m grpc_tools.protoc -I core/plugin/proto/langkern/plugin/v1 --python_out=$(PYTHON_PB) --pyi_out=$(PYTHON_PB) plugin.proto

# The published models, against what transformers computes on this machine; then the providers
# that can be run for real. Downloads 10 GB of models, and PyTorch. Needs llama-server on the path.
# With LANGKERN_DATA, also corrections and confidence on the suite.
# With LANGKERN_TEST_SERVERS, also a sweep of 5,000 runs on workers.
verify: $(VENV)/reference
	mkdir -p $(VENV)/computed
	$(VENV)/bin/python tools/reference/models.py $(VENV)/computed
	LANGKERN_TEST_MODELS=all LANGKERN_TEST_REFERENCES=$(abspath $(VENV)/computed) go test -count=1 -v -run 'AgreeWithTransformers|8Bit' ./plugins/local
	$(VENV)/bin/python tools/check_transformers_plugin.py
	$(VENV)/bin/python tools/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct $(VENV)/computed/writer.gguf
	LANGKERN_TEST_GGUF=$(abspath $(VENV)/computed/writer.gguf) LANGKERN_TEST_PYTHON=$(abspath $(VENV)/bin/python) go test -count=1 -timeout 30m -v -run TestReal ./core/internal/e2e
	go test -count=1 -v -run 'TestARunResumesAfterAnyFileOperationFails|TestASweepGivesTheSameHoweverItIsRun' ./core/internal/e2e
	go test -count=1 -timeout 30m -v -run TestALargeSweep ./core/internal/e2e -runs 5000
	$(if $(LANGKERN_DATA),LANGKERN_DATA=$(abspath $(LANGKERN_DATA))) go test -count=1 -timeout 2h -v -run TestSuite ./core/internal/e2e -suite $(abspath results/verify)

# An archive for each system, in dist/, with their checksums. Needs tar, zip and sha256sum.
SYSTEMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DISTFLAGS ?= -trimpath -ldflags=-s
dist:
	rm -rf dist && mkdir dist
	set -e; for system in $(SYSTEMS); do \
		os=$${system%/*}; arch=$${system#*/}; name=langkern-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch go build $(STAMP) $(DISTFLAGS) -o dist/$$name/ .; \
		cp -R README.md CHANGELOG.md docs dist/$$name; \
		mkdir dist/$$name/results; cp -R results/reference dist/$$name/results; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && sha256sum langkern-* > SHA256SUMS

# The NEON kernels, and the tiny models on them, under qemu-user.
arm:
	GOARCH=arm64 go test -exec qemu-aarch64 ./internal/linalg
	GOARCH=arm64 LANGKERN_TEST_MODELS= go test -exec qemu-aarch64 -run 'Transformers|8Bit' ./plugins/local

$(VENV)/checks $(VENV)/reference: $(VENV)/%: tools/requirements-%.txt
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $< -e plugins/python
	touch $@

# MLflow has an environment of its own, since it sets its own limits on the versions of pandas and pyarrow.
$(VENV)/mlflow/installed: tools/requirements-mlflow.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -r $<
	touch $@
