COVER_DIR = $(CURDIR)/build/cover

.PHONY: cover

# Counts what the tests reach in their own process and in the programs that they build.
cover:
	rm -rf $(COVER_DIR) && mkdir -p $(COVER_DIR)/data
	LODESTAR_COVER=$(COVER_DIR)/data $(go_test) -count=1 -timeout=30m -cover -coverpkg=lodestar/... $(tested) \
		-args -test.gocoverdir=$(COVER_DIR)/data >$(COVER_DIR)/tests.log || { cat $(COVER_DIR)/tests.log; exit 1; }
	go tool covdata textfmt -i $(COVER_DIR)/data -o $(COVER_DIR)/all.txt
	grep -vE '^lodestar/(test|tools|internal/testutil)/' $(COVER_DIR)/all.txt >$(COVER_DIR)/profile.txt
	go tool cover -html $(COVER_DIR)/profile.txt -o $(COVER_DIR)/index.html
	@echo 'Functions that no test reaches, and the total. Every line is in build/cover/index.html.'
	@go tool cover -func $(COVER_DIR)/profile.txt | awk '$$NF == "0.0%" || $$1 == "total:"'
