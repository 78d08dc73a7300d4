# The folder into which .ci/run installs the agent programs.
LODESTAR_HOSTS ?= $(or $(LODESTAR_CI_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lodestar-ci)/hosts

.PHONY: test-hosts

# TESTFLAGS='-run Test.*/claude' picks a host, and -record rewrites the streams in internal/agentcmd/testdata.
test-hosts:
	LODESTAR_HOSTS='$(LODESTAR_HOSTS)' $(go_test) -count=1 -timeout=20m ./test/hosts $(TESTFLAGS)
