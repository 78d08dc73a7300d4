TESTFLAGS ?=

.PHONY: build demo test

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

demo: build
	PATH="$(CURDIR)/bin:$$PATH" sh examples/demo.sh

test:
	go test $(TESTFLAGS) ./...
include $(wildcard make/*.mk)
