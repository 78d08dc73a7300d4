# For example: make dist PLATFORMS='linux_arm64 darwin_arm64'. Empty means all that .goreleaser.yaml lists.
PLATFORMS ?=

.PHONY: dist dist-here

# goreleaser wants a build for each program, so the first is repeated for the others under cmd/. A snapshot needs no
# tag and no remote, and publishes nothing.
dist:
	@command -v goreleaser >/dev/null || { echo 'make dist needs goreleaser 2.11 or later on PATH: see docs/install.md' >&2; exit 1; }
	rm -rf build
	$(call go,run) ./tools/docgen -share build
	$(call go,run) ./tools/licenses build/licenses
	mkdir build/licenses/preact && cp internal/board/web/vendor/preact-*/LICENSE build/licenses/preact/
	@{ sed '$(if $(PLATFORMS),s/targets: .*/targets: [$(PLATFORMS:%=%,)]/)' .goreleaser.yaml; \
	for name in $(filter-out lodestar,$(notdir $(wildcard cmd/*))); do \
		echo "  - {<<: *program, id: $$name, binary: $$name, main: ./cmd/$$name}"; \
	done; } >build/goreleaser.yaml
	VERSION='$(VERSION)' GO_LDFLAGS='$(GO_LDFLAGS)' goreleaser release --snapshot --clean --timeout 2h --config build/goreleaser.yaml

dist-here: PLATFORMS = $(shell go env GOHOSTOS)_$(shell go env GOHOSTARCH)
dist-here: dist
