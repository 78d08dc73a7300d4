package merges_test

import (
	"testing"

	"lodestar/internal/testutil/opstest"
)

func TestMain(m *testing.M) { opstest.Main(m) }
