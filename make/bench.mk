# For example: make bench BENCHFLAGS='-quick -groups commands,drain'
BENCHFLAGS ?=

.PHONY: bench

bench: build
	@$(call go,run) ./tools/bench $(BENCHFLAGS)
