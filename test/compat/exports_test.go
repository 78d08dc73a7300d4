package compat

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

// listExports reads the compiler's own record of every package that is neither internal nor a program.
func listExports(t *testing.T, s surface) {
	out, err := apptest.Go("list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "lodestar/cmd/lodestar").Output()
	require.NoError(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for path := range compiled {
		name, ours := strings.CutPrefix(path, "lodestar/")
		if !ours || strings.Contains(path, "/internal/") || strings.HasPrefix(name, "cmd/") {
			continue
		}
		pkg, err := packages.Import(path)
		require.NoError(t, err)
		for _, member := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(member); object.Exported() {
				s.addExport(name+"."+member, object)
			}
		}
	}
}

func (s surface) addExport(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		s.add("%s const %s", name, spell(object.Type()))
	case *types.Var:
		s.add("%s var %s", name, spell(object.Type()))
	case *types.Func:
		s.add("%s %s", name, spell(object.Type()))
	case *types.TypeName:
		s.addType(name, object.Type())
	}
}

func (s surface) addType(name string, of types.Type) {
	switch underlying := of.Underlying().(type) {
	case *types.Struct:
		s.add("%s type struct", name)
		for field := range underlying.Fields() {
			if field.Exported() {
				s.add("%s.%s field %s", name, field.Name(), spell(field.Type()))
			}
		}
	case *types.Interface:
		// Another method would break those who implement it.
		s.add("%s type interface of %d methods", name, underlying.NumMethods())
	default:
		s.add("%s type %s", name, spell(underlying))
	}
	for receiver, suffix := range map[types.Type]string{types.NewPointer(of): "", of: " on a value"} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				s.add("%s.%s %s%s", name, method.Obj().Name(), spell(method.Type()), suffix)
			}
		}
	}
}

// spell writes a type without the names of parameters, which are free to change.
func spell(of types.Type) string {
	signature, ok := of.(*types.Signature)
	if !ok {
		return types.TypeString(of, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) (names []string) {
		for v := range tuple.Variables() {
			names = append(names, spell(v.Type()))
		}
		return names
	}
	params, results := list(signature.Params()), strings.Join(list(signature.Results()), ", ")
	if last := len(params) - 1; signature.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	if signature.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace("func(" + strings.Join(params, ", ") + ") " + results)
}
