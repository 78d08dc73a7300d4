TESTFLAGS ?=

# A tag v1.2.3 gives 1.2.3, and four commits later 1.2.3+4.g0123abc. A tree without .git asks no repository above it.
git = $(if $(wildcard .git),$(shell git $(1) 2>/dev/null | tr -cd 'A-Za-z0-9.+-' | sed -E '$(2)'))
VERSION ?= $(or $(call git,describe --tags --match 'v[0-9]*',s/^v//; s/-([0-9]+)-g/+\1.g/),0.0.0-dev)
COMMIT ?= $(call git,describe --always --abbrev=64 --exclude '*' --dirty,)
GO_LDFLAGS = -X lodestar/internal/cli.linkedVersion=$(VERSION) -X lodestar/internal/cli.linkedCommit=$(COMMIT)

# .goreleaser.yaml and internal/testutil/apptest compile in the same way, so that all share Go's build cache.
go = CGO_ENABLED=0 go $(1) -trimpath
# The race detector needs cgo.
go_test = CGO_ENABLED=$(if $(filter -race,$(TESTFLAGS)),1,0) go test -trimpath -timeout 20m
# Naming only the packages that have tests saves compiling the companions twice.
tested = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...)

.PHONY: build install docs demo test

build:
	$(call go,build) -ldflags '$(GO_LDFLAGS)' -o bin/ ./cmd/...

install:
	$(call go,install) -ldflags '-s -w $(GO_LDFLAGS)' ./cmd/...

docs:
	$(call go,run) ./tools/docgen -reference docs/commands.md

demo:
	$(call go,build) -ldflags '$(GO_LDFLAGS)' -o bin/ ./cmd/lodestar
	PATH="$(CURDIR)/bin:$$PATH" sh examples/demo.sh

test:
	$(go_test) $(TESTFLAGS) $(tested)

include $(wildcard make/*.mk)
