package compat

import (
	"reflect"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"lodestar/internal/schema"
	"lodestar/internal/worker/command"
	"lodestar/internal/worker/event"
)

func listWorker(t *testing.T, s surface) {
	flags, settings := command.Describe()
	flags.VisitAll(func(flag *pflag.Flag) { s.add("--%s %s", flag.Name, flag.Value.Type()) })
	s.addSetting("", settings)
	described, err := schema.For(reflect.TypeFor[event.Event]())
	require.NoError(t, err)
	s.addFields("event: ", described)
}
