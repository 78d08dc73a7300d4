package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"unicode/utf16"
)

// Place is a position in a file. Line counts from 1, and Column is in UTF-16 units from 0, as the protocol has it.
type Place struct {
	Path         string
	Line, Column int
}

// Column returns the column that follows the given start of a line.
func Column(before string) int { return len(utf16.Encode([]rune(before))) }

// Symbol is a declaration. Some servers put its owner or its package before its name.
type Symbol struct {
	Name string
	Place
}

type span struct {
	Start struct{ Line, Character int }
}

// location is the protocol's Location or LocationLink.
type location struct {
	URI, TargetURI              string
	Range, TargetSelectionRange span
}

func (s *Server) place(l location) Place {
	start := cmp.Or(l.Range, l.TargetSelectionRange).Start
	return Place{s.file(cmp.Or(l.URI, l.TargetURI)), start.Line + 1, start.Character}
}

// Symbols returns the checkout's declarations that match a name, however loosely. Like Definitions and References, it
// returns nothing from a server that does not offer it.
func (s *Server) Symbols(ctx context.Context, name string) (symbols []Symbol, err error) {
	var found []struct {
		Name     string
		Location location
	}
	if s.offered("workspaceSymbolProvider") {
		err = s.call(ctx, "workspace/symbol", object{"query": name}, &found)
	}
	for _, symbol := range found {
		if place := s.place(symbol.Location); place.Path != "" {
			symbols = append(symbols, Symbol{symbol.Name, place})
		}
	}
	return symbols, err
}

// Definitions returns where in the checkout the name at a place of an open file is declared.
func (s *Server) Definitions(ctx context.Context, at Place) ([]Place, error) {
	return s.follow(ctx, "definition", at, object{})
}

// References returns where in the checkout the name at a place of an open file is used.
func (s *Server) References(ctx context.Context, at Place) ([]Place, error) {
	return s.follow(ctx, "references", at, object{"context": object{"includeDeclaration": false}})
}

func (s *Server) follow(ctx context.Context, link string, at Place, params object) (places []Place, err error) {
	if !s.offered(link + "Provider") {
		return nil, nil
	}
	params["textDocument"] = object{"uri": s.uri(at.Path)}
	params["position"] = object{"line": at.Line - 1, "character": at.Column}
	var answer json.RawMessage
	if err := s.call(ctx, "textDocument/"+link, params, &answer); err != nil || len(answer) == 0 {
		return nil, err
	}
	if answer[0] == '{' {
		answer = []byte("[" + string(answer) + "]")
	}
	var found []location
	err = json.Unmarshal(answer, &found)
	for _, l := range found {
		if place := s.place(l); place.Path != "" {
			places = append(places, place)
		}
	}
	return places, err
}
