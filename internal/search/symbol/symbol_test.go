package symbol

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.go", "package a\n\n//line x.y:90\n// Doc.\nfunc (s *Set[T]) Add() {}\n\nconst (\n\tA = 1\n)\n", ":1-1 Set.Add:3-5 A:7-9"},
		{"broken.go", "package a\n\nfunc One() {\n\ntype Two struct {\n", ":1-1 One:3-3 Two:5-5"},
		{"a.py", "import os\n\n@cache\ndef one(x):\n    if x(1):\n        pass\nclass Two(Base):\n    async def three(self):\n        pass\n", ":1-1 one:3-6 Two:7-7 three:8-9"},
		{"a.ts", "export const one = () => {\n  const x = 1\n  it('x', () => {\n}\n/** Doc */\nexport default class Two {\n  async three(a: number): Promise<void> {\n    for (;;) {\n", "one:1-4 Two:5-6 three:7-8"},
		{"a.rs", "#[derive(Debug)]\npub(crate) struct One {\n}\nimpl One {\n    pub async fn two(&self) {\n        let x = 1;\n", "One:1-3 One:4-4 two:5-6"},
		{"A.java", "public final class A {\n    @Override\n    public List<String> one(int x) throws E {\n        return two(x);\n", "A:1-1 one:2-4"},
		{"a.c", "int zero(void);\nstatic struct node *one(int x)\n{\n\tstruct node n;\n\twhile (x) {\n}\nint two(int a,\n", ":1-1 one:2-6 two:7-7"},
		{"a.rb", "module One\n  def self.two\n  end\n", "One:1-1 two:2-3"},
		{"run", "#!/bin/sh\n\none() {\n}\nfunction two {\n", ":1-1 one:3-4 two:5-5"},
		{"a.md", "Top\n===\n```sh\n# not one\n```\n## Two ##\n#tag\n", "Top:1-5 Two:6-7"},
		{"a.txt", strings.Repeat("x\n", 50) + "\n" + strings.Repeat("class X\n", 50), ":1-50 :52-101"},
	} {
		var got []string
		for _, s := range Split(SyntaxOf(c.name), c.text) {
			got = append(got, fmt.Sprintf("%s:%d-%d", s.Name, s.Start, s.End))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.name)
	}
}

func TestEveryLineIsInOneSymbol(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom([]string{"", " ", "// c", "func f() {}; var v int", "def f():", "# h", "===", "```", "{", strings.Repeat("x", 2000)})
		lines := append([]string{"package p"}, rapid.SliceOfN(line, 0, 90).Draw(t, "lines")...)
		var joined strings.Builder
		for _, s := range Split(rapid.SampledFrom([]Syntax{Go, Markdown, Code, Plain}).Draw(t, "syntax"), strings.Join(lines, "\n")) {
			joined.WriteString(s.Text(lines) + "\n")
		}
		require.Equal(t, strings.Fields(strings.Join(lines, "\n")), strings.Fields(joined.String()))
	})
}
