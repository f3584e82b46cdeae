export CHECKPOINT_DISABLE := 1

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TFPLUGINDOCS  := github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0
GORELEASER    ?= $(or $(shell command -v goreleaser),go run github.com/goreleaser/goreleaser/v2@v2.11.2)
FINDCLI       := go run ./internal/rig/findcli

PROGRAM := tagsync$(shell go env GOEXE)
GOBIN   ?= $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
# The race detector needs a C compiler. Without one, the tests run without it.
RACE    ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build install demo test soak bench lint docs cross

# Terraform hashes the provider before each plan, so it is built without debug symbols, as a release is.
build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/$(PROGRAM) .

install: build
	bin/$(PROGRAM) install --bin-dir "$(GOBIN)"

# CONSOLE=1 keeps it running, and opens the console.
demo:
	@go run ./internal/demo $(if $(CONSOLE),-console)

# These packages test a built program, where the race detector would slow only the simulators.
# The fault test runs alone, since a starved simulator looks like one more stalled server.
# The model test of views has one goroutine, and tries more histories where it is not slowed.
OUTSIDE := internal/e2e internal/e2e/browser internal/e2e/cluster internal/e2e/examples internal/e2e/release
FAULTS  := internal/e2e/fault
# The race detector would add minutes to these, and other packages run the code that they share between goroutines. PLAIN= races them too.
PLAIN   ?= internal/provider internal/nodesdk internal/spectest internal/taglist runtime/assets runtime/connector/cdf
test:
	go test $(RACE) -timeout 15m $$(go list ./... | grep -v $(foreach p,$(OUTSIDE) $(PLAIN) $(FAULTS),-e '/$(p)$$'))
	go test ./runtime/views -run TestModel -model.seeds=20
	go test -timeout 15m -parallel 4 $(addprefix ./,$(OUTSIDE) $(PLAIN))
	go test -timeout 15m ./$(FAULTS)

# The tests that run Terraform, on each supported CLI, which is fetched if it is not on PATH. CLIS picks some.
.PHONY: acceptance
CLIS ?= terraform-1.11 terraform-1.15 opentofu-1.11
acceptance:
	@set -e; for name in $(CLIS); do \
	  echo "== $$name"; \
	  TF_ACC_TERRAFORM_PATH=$$($(FINDCLI) $$name); export TF_ACC_TERRAFORM_PATH; \
	  go test -count=1 -timeout 15m -parallel 4 ./internal/provider & provider=$$!; \
	  go test -count=1 -timeout 15m -parallel 4 ./internal/e2e -run '^Test(Terraform|SavedPlan|PlainApply|Validate|EveryWarning|Secrets)' || failed=yes; \
	  wait $$provider; test -z "$$failed"; \
	done

# DEST is a destination in the simulators guide, such as cdf or view-s3. SEED=n repeats the choice of faults and values of an earlier run.
soak:
	$(if $(filter view-%,$(DEST)),go test -count=1 -timeout 30m ./runtime/views -run TestModel -model.seeds=600)
	go test -count=1 -v -timeout 60m ./internal/e2e/fault -dest=$(or $(DEST),cdf) -faults=1000 -seed=$(or $(SEED),0)

# BENCH=name picks one benchmark.
bench:
	@go run ./internal/bench $(BENCH)

lint:
	go vet ./...
	go run $(GOLANGCI_LINT) run

# tfplugindocs takes the first terraform on PATH, and an older one silently leaves out the actions and list resources.
docs: export TF_CLI_CONFIG_FILE := /dev/null
docs:
	cli=$$($(FINDCLI) terraform-1.15) && export PATH="$$(dirname "$$cli"):$$PATH" && \
	go run $(TFPLUGINDOCS) generate --provider-name tagsync && \
	go run $(TFPLUGINDOCS) validate --provider-name tagsync

cross:
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -ldflags='-s -w' -o bin/windows_amd64/tagsync.exe .
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -ldflags='-s -w' -o bin/darwin_arm64/tagsync .

.PHONY: dist release release-check

VERSION ?= $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' runtime/api/*.go)
# GPG_FINGERPRINT names the key that signs the checksums. Without it, nothing is signed.
SIGNING  = $(if $(GPG_FINGERPRINT),,--skip=sign)

# The files of a release, in dist/. It needs no tag, and publishes nothing.
dist:
	VERSION=$(VERSION) $(GORELEASER) release --clean --snapshot $(SIGNING)
	cp terraform-registry-manifest.json dist/terraform-provider-tagsync_$(VERSION)_manifest.json

# Drafts a GitHub release of the tag that is checked out. It needs GITHUB_TOKEN.
release:
	$(GORELEASER) release --clean $(SIGNING)

# Runs the quickstart in an empty home, from the zip and from a clone. CLIS is as for acceptance.
release-check: dist
	go test -count=1 -v -timeout 30m ./internal/e2e/release -version=$(VERSION) -clis="$$(for name in $(CLIS); do $(FINDCLI) $$name; done)"
