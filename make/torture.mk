TORTURE_SCALE ?= 20
TORTURE_SEED ?= $(shell date +%s)

.PHONY: torture

# The seed is in the printed command, so that a run's choices can be repeated.
torture:
	$(go_test) -count=1 -timeout=0 -v $(TESTFLAGS) ./test/torture -scale=$(TORTURE_SCALE) -careless=1000 -seed=$(TORTURE_SEED)
	SYNC_SEED=$(TORTURE_SEED) SYNC_SEEDS=$(TORTURE_SCALE) $(go_test) -count=1 -timeout=0 $(TESTFLAGS) ./test/e2e -run 'Converge|RacingLandings'
