package record_test

import (
	"os"
	"testing"

	"lodestar/internal/testutil/proptest"
)

func TestMain(m *testing.M) { os.Exit(proptest.Main(m)) }
