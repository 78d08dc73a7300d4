package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"lodestar/internal/cli"
)

var schemas sync.Map

// FitsSchema holds a command's output against what the same command prints for --schema.
func FitsSchema(args []string, out string) error {
	var text bytes.Buffer
	if exit := cli.Run(context.Background(), append([]string{"--schema"}, args...), nil, &text, &text); exit != 0 {
		return fmt.Errorf("--schema: %s", &text)
	}
	resolved, ok := schemas.Load(text.String())
	if !ok {
		var schema jsonschema.Schema
		err := json.Unmarshal(text.Bytes(), &schema)
		if err != nil {
			return err
		}
		resolved, err = schema.Resolve(nil)
		if err != nil {
			return err
		}
		schemas.Store(text.String(), resolved)
	}
	var reply any
	if err := json.Unmarshal([]byte(out), &reply); err != nil {
		return err
	}
	return resolved.(*jsonschema.Resolved).Validate(reply)
}

// HoldSchema runs a command in dir, which must succeed with output that fits its schema.
func HoldSchema(t testing.TB, dir string, args ...string) {
	t.Helper()
	out, err := Command(dir, args...).Output()
	require.NoError(t, err, "%s", out)
	require.NoError(t, FitsSchema(args, string(out)))
}
