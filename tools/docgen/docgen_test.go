package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/cli"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	written, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	if string(written) != reference(cli.Describe()) {
		t.Error("docs/commands.md is stale: run make docs")
	}
}

func TestHelpShowsWhatTheReferenceDoes(t *testing.T) {
	for _, command := range cli.Describe().Leaves() {
		var help strings.Builder
		require.Zero(t, cli.Run(t.Context(), append(strings.Fields(command.Path)[1:], "--help"), nil, &help, &help))
		for _, flag := range command.Flags {
			assert.Contains(t, help.String(), spelling(flag), command.Path)
		}
		for _, p := range append(command.Args, command.Flags...) {
			assert.NotEmpty(t, p.Help, "%s: %s", command.Path, p.Name)
			assert.Contains(t, help.String(), p.Help, command.Path)
		}
	}
}

func TestManPagesFormatWithoutWarnings(t *testing.T) {
	if _, err := exec.LookPath("groff"); err != nil {
		t.Skip("groff is not installed")
	}
	var all, warnings strings.Builder
	for _, page := range manPages(cli.Describe()) {
		all.WriteString(page)
	}
	groff := exec.Command("groff", "-man", "-ww", "-Tascii", "-P-cbou")
	groff.Stdin, groff.Stderr = strings.NewReader(all.String()), &warnings
	out, err := groff.Output()
	require.NoError(t, err, warnings.String())
	assert.Empty(t, warnings.String())
	assert.Contains(t, string(out), "--ttl DURATION")
	assert.Contains(t, string(out), "lodestar merge auth --dry-run")
}
