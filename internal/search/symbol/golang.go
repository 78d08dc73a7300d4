package symbol

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// goStarts finds the declarations of a Go file, each from its comment on. A method is called Type.Method, and a group
// after its first member.
func goStarts(text string) (starts []Symbol, parsed bool) {
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	line := func(pos token.Pos) int { return set.PositionFor(pos, false).Line } // false ignores //line comments
	for _, decl := range file.Decls {
		var owner string
		var name *ast.Ident
		var doc *ast.CommentGroup
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			name, doc = decl.Name, decl.Doc
			if decl.Recv.NumFields() > 0 {
				owner, _, _ = strings.Cut(strings.TrimLeft(types.ExprString(decl.Recv.List[0].Type), "*"), "[")
				owner += "."
			}
		case *ast.GenDecl:
			name, doc = firstName(decl), decl.Doc
		}
		if name == nil {
			continue
		}
		start := decl.Pos()
		if doc != nil {
			start = doc.Pos()
		}
		starts = append(starts, Symbol{Name: owner + name.Name, Start: line(start), Line: line(name.Pos())})
	}
	return starts, true
}

func firstName(decl *ast.GenDecl) *ast.Ident {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			return spec.Name
		case *ast.ValueSpec:
			return spec.Names[0]
		}
	}
	return nil
}
