package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

const (
	projectDir = "../.."
	widestLine = 120
)

// TestSource has a subtest for each file, named by its path with dots for slashes.
func TestSource(t *testing.T) {
	t.Parallel()
	err := fs.WalkDir(os.DirFS(projectDir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			t.Run(strings.ReplaceAll(path, "/", "."), func(t *testing.T) { checkFile(t, path) })
		}
		return nil
	})
	require.NoError(t, err)
}

func checkFile(t *testing.T, path string) {
	source, err := os.ReadFile(filepath.Join(projectDir, path))
	require.NoError(t, err)
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	require.NoError(t, err)

	// Struct tags and raw strings cannot be wrapped.
	unwrappable := map[int]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.IfStmt:
			checkHeader(t, files, node.Init)
		case *ast.SwitchStmt:
			checkHeader(t, files, node.Init)
		case *ast.CallExpr:
			if runsStepAfterError(node) {
				t.Errorf("%s: cmp.Or runs every step, also after one has failed", files.Position(node.Pos()))
			}
		case *ast.BasicLit:
			last := files.Position(node.End()).Line
			for line := files.Position(node.Pos()).Line; line <= last && node.Value[0] == '`'; line++ {
				unwrappable[line] = true
			}
		}
		return true
	})
	if strings.HasSuffix(path, "_test.go") {
		return // a table's row reads best on one line
	}
	for i, line := range strings.Split(string(source), "\n") {
		if utf8.RuneCountInString(line) > widestLine && !unwrappable[i+1] {
			t.Errorf("%s:%d: the line is wider than %d columns", path, i+1, widestLine)
		}
	}
}

func checkHeader(t *testing.T, files *token.FileSet, init ast.Stmt) {
	assignment, isAssignment := init.(*ast.AssignStmt)
	if init != nil && (!isAssignment || assignment.Tok != token.DEFINE) {
		t.Errorf("%s: the header does work besides declaring", files.Position(init.Pos()))
	}
}

// runsStepAfterError recognises cmp.Or(err, step()).
func runsStepAfterError(call *ast.CallExpr) bool {
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || function.Sel.Name != "Or" || len(call.Args) < 2 {
		return false
	}
	first, ok := call.Args[0].(*ast.Ident)
	if !ok || !regexp.MustCompile(`^err|Err$`).MatchString(first.Name) {
		return false
	}
	for _, arg := range call.Args[1:] {
		if _, isCall := arg.(*ast.CallExpr); isCall {
			return true
		}
	}
	return false
}
