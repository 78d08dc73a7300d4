package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/require"
)

// TestMain also lets the test program act as a language server.
func TestMain(m *testing.M) {
	if manner := os.Getenv("STAND_IN_SERVER"); manner != "" {
		standIn(manner)
		return
	}
	os.Exit(m.Run())
}

// standIn serves one file that has one error, which at first it does not report.
func standIn(manner string) {
	const slow = quiet * 3 / 2
	capabilities := map[string]object{
		"busy":    {"hoverProvider": true},
		"loading": {"diagnosticProvider": true},
		"garbled": {},
		"old":     {"executeCommandProvider": object{"commands": []string{"_typescript.applyRefactoring"}}},
	}
	fault := []object{{"message": "wrong"}}
	client := &stream{in: bufio.NewReader(os.Stdin), out: os.Stdout}
	var writing sync.Mutex
	send := func(message object) {
		writing.Lock()
		defer writing.Unlock()
		_ = client.WriteObject(message)
	}
	notify := func(method string, params object) { send(object{"method": method, "params": params}) }
	progress := func(kind string) { notify("$/progress", object{"token": 1, "value": object{"kind": kind}}) }
	var loaded time.Time
	for {
		var m jsonrpc2.Request
		err := client.ReadObject(&m)
		var params struct{ TextDocument struct{ URI string } }
		if err != nil || m.Params != nil && json.Unmarshal(*m.Params, &params) != nil {
			return
		}
		publish := func(found any) {
			report := object{"uri": params.TextDocument.URI, "diagnostics": found}
			notify("textDocument/publishDiagnostics", report)
		}
		opened := m.Method == "textDocument/didOpen"
		var result object
		switch {
		case m.Method == "initialize":
			result = object{"capabilities": capabilities[manner]}
		case opened && manner == "busy":
			publish([]object{})
			time.Sleep(slow)
			publish(fault)
		case opened && manner == "garbled":
			publish([]object{})
			publish([]object{{"message": 7}})
		case opened && manner == "loading":
			progress("begin")
			loaded = time.Now().Add(slow)
			time.AfterFunc(slow, func() { progress("end") })
		case m.Method == "textDocument/diagnostic" && time.Now().Before(loaded):
			result = object{"kind": "full"}
		case m.Method == "textDocument/diagnostic":
			result = object{"kind": "full", "items": fault}
		}
		if !m.Notif {
			send(object{"id": m.ID, "result": result})
		}
	}
}

// diagnose returns what a server finds in the file a.ts.
func diagnose(t *testing.T, command, text string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.ts"), []byte(text), 0o666))
	s, err := Start(t.Context(), command, dir)
	require.NoError(t, err)
	defer s.Close()
	s.Open("a.ts", text)
	found, err := s.Diagnostics(t.Context(), []string{"a.ts"})
	return fmt.Sprint(found), err
}

func TestAFirstEmptyReportIsNotTheVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a language server")
	}
	t.Parallel()
	program, err := os.Executable()
	require.NoError(t, err)
	for manner, want := range map[string]string{
		"busy": "a.ts:1:1: error: wrong", "loading": "a.ts:1:1: error: wrong",
		"garbled": "cannot be read", "old": "install a later version",
	} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			found, err := diagnose(t, fmt.Sprintf("STAND_IN_SERVER=%s %q", manner, program), "")
			require.Contains(t, fmt.Sprint(found, err), want)
		})
	}
}

func TestSlowTypeScriptErrorsAreAwaited(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a language server")
	}
	t.Parallel()
	if _, err := exec.LookPath("typescript-language-server"); err != nil {
		t.Skip("typescript-language-server is not on PATH")
	}
	const server = "typescript-language-server --stdio"
	var text strings.Builder
	text.WriteString("export const wrong: number = 's'\n")
	for i := range 6000 {
		fmt.Fprintf(&text, "export const v%d = [{k%[1]d: 1}].map(x => ({...x, n: x.k%[1]d})).filter(x => x.n > 0)\n", i)
	}
	found, err := diagnose(t, server, text.String())
	require.NoError(t, err)
	require.Equal(t, "[a.ts:1:14: error: Type 'string' is not assignable to type 'number'.]", found)

	found, err = diagnose(t, server, "export const right: number = 1\n")
	require.NoError(t, err)
	require.Equal(t, "[]", found)
}
