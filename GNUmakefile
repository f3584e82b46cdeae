export CHECKPOINT_DISABLE := 1

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TFPLUGINDOCS  := github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0

PROGRAM := tagsync$(shell go env GOEXE)
GOBIN   ?= $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
# The race detector needs a C compiler. Without one, the tests run without it.
RACE    ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build install demo test soak bench lint docs cross

build:
	CGO_ENABLED=0 go build -trimpath -o bin/$(PROGRAM) .

install: build
	bin/$(PROGRAM) install
	mkdir -p "$(GOBIN)"
	cp -f bin/$(PROGRAM) "$(GOBIN)/$(PROGRAM)"

demo:
	@go run ./internal/demo

test:
	go test $(RACE) -timeout 15m ./...

# DEST is cdf, pi, cds, stage or postgres. SEED=n repeats the choice of faults and values of an earlier run.
soak:
	go test -count=1 -v -timeout 60m ./internal/e2e/fault -dest=$(or $(DEST),cdf) -faults=1000 -seed=$(or $(SEED),0)

# BENCH=name picks one benchmark.
bench:
	@go run ./internal/bench $(BENCH)

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run

docs:
	go run $(TFPLUGINDOCS) generate --provider-name tagsync
	go run $(TFPLUGINDOCS) validate --provider-name tagsync

cross:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -o bin/windows_amd64/tagsync.exe .
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o bin/darwin_arm64/tagsync .
