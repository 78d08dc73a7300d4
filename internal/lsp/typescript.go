package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// TypeScript's language servers publish syntax errors at once and type errors whenever they are ready, with no sign of
// work in between. So the compiler behind them is asked directly, by this command.
const tsserverRequest = "typescript.tsserverRequest"

var errOldTypeScriptServer = errors.New("it cannot say when its type check has ended: install a later version")

// wrapsTSServer reports whether the server is one of TypeScript's. It fails for one that cannot pass requests on.
func (s *Server) wrapsTSServer() (bool, error) {
	if !s.offered("executeCommandProvider") {
		return false, nil
	}
	var offer struct{ Commands []string }
	if err := json.Unmarshal(s.offers["executeCommandProvider"], &offer); err != nil {
		return false, fmt.Errorf("read its commands: %w", err)
	}
	if slices.Contains(offer.Commands, tsserverRequest) {
		return true, nil
	}
	if slices.Contains(offer.Commands, "_typescript.applyRefactoring") {
		return false, errOldTypeScriptServer
	}
	return false, nil
}

// askTSServer returns a file's syntax and type errors once the compiler has found them all.
func (s *Server) askTSServer(ctx context.Context, file string) ([]diagnostic, error) {
	severities := map[string]Severity{"error": Error, "warning": Warning, "suggestion": hint, "message": hint}
	var all []diagnostic
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var answer struct {
			Success bool
			Body    []struct {
				Start          struct{ Line, Offset int } // both count from 1
				Text, Category string
			}
		}
		arguments := []any{request, object{"file": filepath.Join(s.root, file)}}
		params := object{"command": tsserverRequest, "arguments": arguments}
		if err := s.call(ctx, "workspace/executeCommand", params, &answer); err != nil {
			return nil, err
		}
		if !answer.Success {
			return nil, fmt.Errorf("the compiler did not answer %s", request)
		}
		for _, found := range answer.Body {
			d := diagnostic{Severity: severities[found.Category], Message: found.Text}
			d.Range.Start.Line = found.Start.Line - 1
			d.Range.Start.Character = found.Start.Offset - 1
			all = append(all, d)
		}
	}
	return all, nil
}
