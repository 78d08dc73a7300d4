.PHONY: test-wine

test-wine:
	bash test/windows/wine.sh
