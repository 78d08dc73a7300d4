package permit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func policy(t *testing.T, texts map[Verdict][]string) (rules Rules) {
	for verdict, list := range texts {
		for _, text := range list {
			rule, err := Parse(verdict, text)
			require.NoError(t, err)
			rules = append(rules, rule)
		}
	}
	return rules
}

func assertVerdicts(t *testing.T, rules Rules, req Request, want map[Verdict][]string) {
	t.Helper()
	for verdict, subjects := range want {
		for _, req.Subject = range subjects {
			got, _ := rules.Decide(req)
			assert.Equal(t, verdict, got, "%q", req.Subject)
		}
	}
}

func TestAPatternAllowsOnlyPlainCommands(t *testing.T) {
	rules := policy(t, map[Verdict][]string{
		Allow: {"shell(go test *)", "shell(head *)", "shell(make)", "shell(sort <in >out)", "shell(sh -c 'a b')"},
		Ask:   {"shell(go test *-exec*)"},
	})
	assertVerdicts(t, rules, Request{Tool: "shell", Kind: Command}, map[Verdict][]string{
		Allow: {
			"go test", "go  test ./...", `go test -run 'A|B; $(c)' "./x y"`, "go test 2>&1 | head -5", "make && go test\nmake;", "go test 2>/dev/null",
			"go test \\\n ./...", `'go' te"st"`, "sort <in >out", "sh -c 'a b'", "go test -run 'A$'",
		},
		Ask: {
			"", "go tester", "make install", "go test; rm -rf x", "go test && rm x", "go test || rm x", "go test | sh", "go test\nrm x", "go test & rm x", "go test &",
			"go test $(rm x)", "go test `rm x`", `go test "$(rm x)"`, "go test $X", "go test ${X:=y}", "go test $((1))", "go test <(rm x)", "go test >main.go",
			"go test >>x", "go test &>x", "go test >&x", "go test <secret", "go test <<E\n$(rm x)\nE", ">main.go", "PATH=. go test", "X=1; go test", "(go test)", "{ go test; }",
			"go() { rm x; }; go test", "if go test; then make; fi", `"go test" x`, `go\ test x`, "go test 'open", "go test \\\r\nrm x", "go test # \\\nrm x",
			`go test $'\'' ; rm x ; '\'`, "go test -exec rm", "go test -ex'e'c rm", "sort <in >out; rm x",
		},
	})
}

func TestADenialIsFoundAnywhereInALine(t *testing.T) {
	rules := policy(t, map[Verdict][]string{Allow: {"shell"}, Deny: {"shell(rm *)", "shell(git push *)"}})
	assertVerdicts(t, rules, Request{Tool: "shell", Kind: Command}, map[Verdict][]string{
		Allow: {"ls $HOME >out", "echo rm x", "git pushy", "[ -f x ] && sh build.sh"},
		Deny: {
			"rm x", "ls; rm x", "echo $(rm x)", "echo \"`rm x`\"", `\rm x`, "'r'm x", "/bin/rm x", "A=1 rm x", "env A=1 rm x", "ls | xargs rm", "(git  push) &",
			"for f in *; do rm $f; done", "cat <<E\n$(rm x)\nE",
		},
		Ask: {"$X x", "r{m,} x", "/bin/r? x", "sh -c 'rm x'", "echo 'rm x' | bash", "eval 'rm x'", "ls <(rm x)"},
	})
}

func TestPathsAreGlobs(t *testing.T) {
	rules := policy(t, map[Verdict][]string{Allow: {"write(src/*)", "write(docs/)"}, Deny: {"{write,edit}(**/*.pem)", "read"}, Ask: {"write(./docs/api)"}})
	assertVerdicts(t, rules, Request{Tool: "write", Kind: Path, Default: Ask}, map[Verdict][]string{
		Allow: {"src/a.go", "docs/a/b.md"},
		Ask:   {"src/deep/a.go", "SRC/a.go", "docs/api/x.md", "docsx"},
		Deny:  {"a.pem", "src/A.PEM"},
	})
	assertVerdicts(t, rules, Request{Tool: "write", Kind: Path, Alias: "link.pem"}, map[Verdict][]string{Deny: {"src/a.go"}})
	assertVerdicts(t, rules, Request{Tool: "write", Kind: Path, Alias: "src/link"}, map[Verdict][]string{Ask: {"elsewhere"}})
}
