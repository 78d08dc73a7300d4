.PHONY: pin

# Adds what is new to the pinned surface. Nothing is ever removed.
pin:
	UPDATE_GOLDEN=1 $(go_test) -count=1 ./test/compat -run TestSurface
