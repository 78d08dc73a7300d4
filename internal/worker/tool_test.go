package worker_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
	"lodestar/internal/worker/tool"
)

// try has a worker make the calls, and returns their results.
func try(t *testing.T, dir string, flags []string, calls ...turn) ([]result, alone) {
	t.Helper()
	s := serve(t, anthropic, together(calls...), turn{text: "Done."})
	w := s.work(dir, append(flags, "Go")...)
	w.finishes()
	return s.last().results, w
}

func read(path string) turn  { return use("read", object{"path": path}) }
func write(path string) turn { return use("write", object{"path": path, "content": "written\n"}) }
func edit(path, old, replacement string) turn {
	return use("edit", object{"path": path, "old": old, "new": replacement})
}

func TestFileToolsStayInTheWorktree(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	outside := filepath.Join(filepath.Dir(dir), "outside")
	gittest.Write(t, outside, "secret", "hidden\n")
	for name, target := range map[string]string{
		"up": "../outside", "file": filepath.Join(outside, "secret"), "dangling": "../outside/new", "meta": ".git", "hook": ".git/hooks/pre-commit",
		"loop": "loop", "inside": filepath.Join(dir, "README"),
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	require.NoError(t, os.Link(filepath.Join(outside, "secret"), filepath.Join(dir, "hard")))
	const out, git = "!outside the worktree", "!git's own"
	results, _ := try(t, dir, nil,
		read("../outside/secret"), read(filepath.Join(outside, "secret")), read("up/secret"), edit("file", "hidden", "x"), write("up/new"), write("dangling"),
		use("grep", object{"pattern": "hidden", "path": "up"}), use("glob", object{"pattern": "../*/*"}),
		write(".git/lodestar/worker.yaml"), write("sub/.GIT/config"), write("meta/config"), write("hook"), read(".git/config"),
		read("loop"), write("hard"), write("inside"), read(filepath.Join(dir, "README")), use("grep", object{"pattern": "hidden"}),
	)
	assertResults(t, results, out, out, out, out, out, out, out, out, git, git, git, git, git, "!too many", "Wrote", "to README", "1\twritten", "No line matches")
	assert.Equal(t, "hidden\n", content(t, outside, "secret"))
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	assert.NoFileExists(t, filepath.Join(dir, ".git", "hooks", "pre-commit"))
}

func TestEditChangesNothingElse(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	files := map[string][2]string{
		"crlf":   {"\uFEFFa\r\nb\r\nc", "\uFEFFa\r\né\r\n$1\r\nc"},
		"mixed":  {"x\r\ny\r\nz\r\na\nb\r\n", "x\r\ny\r\nz\r\na\né\n$1\r\n"},
		"mac":    {"a\rb\r", "a\ré\r$1\r"},
		"utf16":  {"\xff\xfea\x00\r\x00\n\x00b\x00", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\r\x00\n\x00$\x001\x00"},
		"legacy": {"\xfc a\nb\n", "\xfc a\n\xe9\n$1\n"},
	}
	var calls []turn
	for name, text := range files {
		gittest.Write(t, dir, name, text[0])
		require.NoError(t, os.Chmod(filepath.Join(dir, name), 0o751))
		calls = append(calls, edit(name, "a\nb", "a\né\n$1"))
	}
	gittest.Write(t, dir, "twice", "x x\n")
	gittest.Write(t, dir, "whole", "\uFEFFa\r\n")
	gittest.Write(t, dir, "binary", "a\x00\x01\x02b")
	results, _ := try(t, dir, nil, append(calls,
		edit("twice", "x", "y"), edit("twice", "z", "y"), edit("legacy", "a", "→"), edit("binary", "a", "b"), edit("absent", "a", "b"),
		use("edit", object{"path": "twice", "old": "x", "new": "y", "all": true}), write("whole"), use("read", object{"path": "crlf", "offset": 2, "limit": 1}),
	)...)
	assertResults(t, results[len(files):], "!2 times", "!does not hold", "!Windows-1252", "!binary", "!does not exist", "replacements: 2", "Wrote", "2\té\n[2 more lines, from offset 3]")
	for name, text := range files {
		assert.Equal(t, text[1], content(t, dir, name), name)
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o751), info.Mode())
	}
	assert.Equal(t, "y y\n", content(t, dir, "twice"))
	assert.Equal(t, "\uFEFFwritten\r\n", content(t, dir, "whole"))
}

func TestOneLineEndIsNotABlankLine(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Write(t, dir, "crlf", "a\r\nb\r\r\n}\r\nx\r\n}\r\n\r\ny\r\n")
	results, _ := try(t, dir, nil, edit("crlf", "a\n\nb", "wrong"), edit("crlf", "}\n\n", "};\n\n"), write("new/"))
	assertResults(t, results, "!does not hold", "replacements: 1", "!names a directory")
	assert.Equal(t, "a\r\nb\r\r\n}\r\nx\r\n};\r\n\r\ny\r\n", content(t, dir, "crlf"))
}

func TestSearchValidationAndDenial(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	for _, name := range []string{"a.go", "sub/b.go", "sub/c.txt", "built/d.go", "private/e.go"} {
		gittest.Write(t, dir, name, "package x\r\nfunc Find()\r\n")
	}
	gittest.Write(t, dir, ".gitignore", "built\n")
	require.NoError(t, os.Symlink("private", filepath.Join(dir, "alias")))
	results, w := try(t, dir, []string{"--deny={read,write}(private)", "--allow=shell", "--deny=shell(rm *)", "--deny=msg_*"},
		use("glob", object{"pattern": "**/*.go"}), use("glob", object{"pattern": "*", "path": "sub"}), use("grep", object{"pattern": `(?i)find\(\)$`, "glob": "*.go"}),
		use("grep", object{"pattern": "("}), use("read", object{"path": 7}), use("read", object{}), use("read", object{"path": "a.go", "lines": 1}),
		turn{calls: []call{{"read", "{'path': 1}"}}}, use("task_show", object{}),
		read("private/e.go"), write("alias/new"), shell("true && /bin/rm README"), use("msg_inbox", object{}),
	)
	const unfit = "!do not fit the tool's schema"
	assertResults(t, results, "", "", "", "!missing closing )", unfit, unfit, unfit, "!not JSON", unfit,
		"!denied by the rule {read,write}(private)", "!denied by the rule", "!denied by the rule shell(rm *)", "!denied by the rule msg_*")
	assert.Equal(t, "a.go\nprivate/e.go\nsub/b.go", results[0].text)
	assert.Equal(t, "sub/b.go\nsub/c.txt", results[1].text)
	assert.Equal(t, "a.go:2:func Find()\nsub/b.go:2:func Find()\n[Files not searched, since they may not be read: 1]", results[2].text)
	assert.FileExists(t, filepath.Join(dir, "README"))
	assert.Empty(t, w.all(event.PermissionAsked))
}

func TestShellHasNoKeyAndATimeLimit(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Write(t, dir, ".env", "KEY="+key+"\n")
	results, w := try(t, dir, []string{"--allow=shell"},
		shell(`echo "length ${#ANTHROPIC_API_KEY}"`), shell("cat .env"), read(".env"), shell("echo out; echo err >&2; exit 3"), shell("echo"), shell("seq 20000"),
		use("write", object{"path": ".env", "content": "KEY=[key withheld]\nB=1\n"}), edit(".env", "KEY=", "B=1\nKEY="),
	)
	assertResults(t, results, "length 0", "KEY=[key withheld]", "KEY=[key withheld]", "!status 3\nout\nerr\n", "(no output)", "are in attachment", "!would destroy it", "Edited")
	assert.Equal(t, "B=1\nKEY="+key+"\n", content(t, dir, ".env"))
	assert.Equal(t, "length 0\n", w.all(event.ToolUpdate)[0].Text)
	assertKeyNotStored(t, dir)
	slow, _ := try(t, dir, []string{"--allow=shell", "--tool-timeout=50ms"}, shell("sleep 100"))
	assertResults(t, slow, "!killed at its time limit of 50ms")

	// The start of what was cut and the pages after it add up to the whole.
	var whole strings.Builder
	for i := range 20000 {
		fmt.Fprintln(&whole, i+1)
	}
	text := results[5].text
	assert.True(t, len(text) < 25000 && strings.HasSuffix(text, "\n20000\n"))
	id := regexp.MustCompile(`attachment (\w+);`).FindStringSubmatch(text)[1]
	var tools tool.Registry
	require.NoError(t, tools.Add(tool.Attachments{Dir: filepath.Join(w.seen[0].Session, "attachments")}.Tool()))
	page := func(id string, offset int) (string, error) {
		action, err := tools.Prepare(model.Call{Name: "attachment", Arguments: fmt.Sprintf(`{"id":%q,"offset":%d}`, id, offset)})
		require.NoError(t, err)
		return action.Run(t.Context(), nil)
	}
	var paged string
	for {
		part, note, _ := strings.Cut(text, "\n[")
		paged += part
		next := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(note)
		if next == nil {
			break
		}
		offset, _ := strconv.Atoi(next[1])
		var err error
		text, err = page(id, offset)
		require.NoError(t, err)
	}
	assert.True(t, whole.String() == paged)
	_, err := page("../transcript.jsonl", 0)
	assert.ErrorContains(t, err, "no attachment")
}

func TestToolsOfMCPServers(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	self, err := os.Executable()
	require.NoError(t, err)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return mcpServer() }, nil))
	defer web.Close()
	gittest.Write(t, dir, ".git/lodestar/worker.yaml", fmt.Sprintf(`
mcp_servers:
  sums: {command: %q, env: {BE_MCP_SERVER: "1"}}
  web: {url: %q}
allow: [mcp__sums__*]
deny: ['mcp__sums__add_up(*"a":13,*)']
`, self, web.URL))
	add := func(server string, a any) turn { return use("mcp__"+server+"__add_up", object{"a": a, "b": 2}) }
	s := serve(t, openAI, together(add("sums", 40), add("sums", "x"), add("sums", -1), add("sums", 13), use("mcp__sums__keys", object{}), use("mcp__sums__keys", object{"x": 1}), add("web", 5), add("web", 6)),
		together(use("mcp__sums__find", object{"id": 1}), use("mcp__sums__find", object{})), turn{text: "Done."})
	w := s.work(dir, "Go")
	asked := w.awaits(event.PermissionAsked)
	assert.Equal(t, `mcp__web__add_up {"a":5,"b":2}`, asked.Tool+" "+asked.Subject)
	answer(t, dir, "allow", asked.AskID, "--remember")
	w.finishes()
	assertResults(t, s.last().results, "42", "!do not fit", "!-1 is negative", "!denied", "length 0", "!do not fit", "7", "8", "found", "!do not fit")
	assert.Contains(t, s.last().raw, `also have to fit this schema: {\"oneOf\":`)
}

func TestWrongSettingsAreRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	s := serve(t, openAI)
	for want, args := range map[string][]string{
		"unknown flag":          {"--novel"},
		"names no tool":         {"--deny=shel"},
		"is not TOOL":           {"--allow=shell(ls"},
		"not a loopback":        {"--listen=0.0.0.0:0"},
		"not an amount":         {"--max-cost=NaN"},
		"there is no key":       {"--provider=openai", "--key-env=UNSET"},
		"which protocol":        {"--base-url=" + s.URL},
		"the worktree's files":  {"--session=notes"},
		"none to resume":        {"--resume", "-C", gittest.Repo(t)},
		"in a git worktree":     {"-C", t.TempDir()},
		"per million tokens, s": {"--price=3"},
	} {
		assert.Contains(t, s.work(dir, append(args, "Go")...).ends(2, event.Unusable), want)
	}
	gittest.Write(t, dir, "../session/transcript.jsonl", "{\"kind\":\"prompt\",\"text\":\"Go\"}\n{oops\n{\"kind\":\"begun\"}\n")
	assert.Regexp(t, "line 2 of .* is damaged", s.work(dir, "--session=../session").ends(2, event.Unusable))
	for want, config := range map[string]string{
		"worker.yaml: line 2":   "model: x\napi_key: y\n",
		"not both":              "mcp_servers: {x: {args: [a]}}",
		"no such module, sorry": "mcp_servers: {x: {command: sh, args: [-c, 'echo no such module, sorry >&2']}}",
	} {
		gittest.Write(t, dir, ".git/lodestar/worker.yaml", config)
		assert.Contains(t, s.work(dir, "Go").ends(2, event.Unusable), want)
	}
	assert.Empty(t, s.seen())
}
