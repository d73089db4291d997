export CGO_ENABLED = 0

PYTHON ?= python3
VENV := .venv

.PHONY: build test lint bench generate verify cross

build:
	go build -o langkern .

# Offline. Tests on real data run if LANGKERN_DATA is set, and those on real models if
# LANGKERN_TEST_MODELS is default or all.
test:
	$(if $(LANGKERN_DATA),LANGKERN_DATA=$(abspath $(LANGKERN_DATA))) go test $(TESTFLAGS) ./...

lint: $(VENV)/checks
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not gofmt-ed: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	cd tools && go vet ./...
	go tool -modfile=tools/lint/go.mod golangci-lint run ./... ./internal/e2e/testdata/probe
	$(VENV)/bin/ruff check tools
	$(VENV)/bin/ruff format --check tools
	$(VENV)/bin/mypy --config-file tools/pyproject.toml tools

bench:
	go test -run '^$$' -bench . ./...

# The assembly kernels and the protocol's Go code. Both are committed.
generate:
	cd tools && go run ./asmgen -out ../core/numeric/kernels_amd64.s -stubs ../core/numeric/kernels_amd64.go -pkg numeric
	cd tools && go tool buf generate

# All six published models, against what transformers computes on this machine. Downloads 5 GB of
# models, and PyTorch.
verify: $(VENV)/reference
	mkdir -p $(VENV)/computed
	$(VENV)/bin/python tools/reference/models.py $(VENV)/computed
	LANGKERN_TEST_MODELS=all LANGKERN_TEST_REFERENCES=$(abspath $(VENV)/computed) go test -count=1 -v -run AgreeWithTransformers ./plugins/local

cross:
	GOOS=linux GOARCH=arm64 go build -o /dev/null .
	GOOS=darwin GOARCH=arm64 go build -o /dev/null .
	GOOS=windows GOARCH=amd64 go build -o /dev/null .

$(VENV)/checks $(VENV)/reference: $(VENV)/%: tools/requirements-%.txt
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@
