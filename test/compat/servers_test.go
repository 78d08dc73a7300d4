package compat

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"lodestar/internal/mcp"
)

// listMCP asks the real server, with each set of tools.
func listMCP(t *testing.T, s surface) {
	for _, set := range []string{"default", "all"} {
		server := exec.Command("lodestar", "mcp", "serve", "--tools", set)
		server.Dir = t.TempDir()
		session, err := sdk.NewClient(&sdk.Implementation{Name: "compat"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
		require.NoError(t, err)
		t.Cleanup(func() { _ = session.Close() })
		for tool, err := range session.Tools(t.Context(), nil) {
			require.NoError(t, err)
			s.add("tool %s: in %s", tool.Name, set)
			s.addArguments(t, tool)
		}
		for resource, err := range session.Resources(t.Context(), nil) {
			require.NoError(t, err)
			s.add("resource %s %s", resource.URI, resource.MIMEType)
		}
		for template, err := range session.ResourceTemplates(t.Context(), nil) {
			require.NoError(t, err)
			s.add("resource %s %s", template.URITemplate, template.MIMEType)
		}
		for prompt, err := range session.Prompts(t.Context(), nil) {
			require.NoError(t, err)
			s.add("prompt %s", prompt.Name)
			for _, argument := range prompt.Arguments {
				s.add("prompt %s: %s", prompt.Name, argument.Name)
			}
		}
	}
}

func (s surface) addArguments(t *testing.T, tool *sdk.Tool) {
	text, err := json.Marshal(tool.InputSchema)
	require.NoError(t, err)
	var input jsonschema.Schema
	require.NoError(t, json.Unmarshal(text, &input))
	s.addFields("tool "+tool.Name+": ", &input)
	for name := range input.Properties {
		if !slices.Contains(input.Required, name) {
			s.add("tool %s: .%s optional", tool.Name, name)
		}
	}
}

// listRoutes reads the board's patterns from its source, since a ServeMux cannot list them.
func listRoutes(t *testing.T, s surface) {
	s.add("mcp %s", mcp.Path)
	files, err := filepath.Glob("../../internal/board/*.go")
	require.NoError(t, err)
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(source) {
			call, ok := node.(*ast.CallExpr)
			if !ok || len(call.Args) != 2 {
				continue
			}
			method, _ := call.Fun.(*ast.SelectorExpr)
			if pattern, ok := call.Args[0].(*ast.BasicLit); ok && method != nil && strings.HasPrefix(method.Sel.Name, "Handle") {
				s.add("board %s", strings.Trim(pattern.Value, "\"`"))
			}
		}
	}
}
