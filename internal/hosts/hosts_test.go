package hosts

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func checkoutWith(t *testing.T, files map[string]string) Checkout {
	t.Helper()
	c := Checkout{Root: t.TempDir(), Notes: t.TempDir(), Worktrees: filepath.Join(t.TempDir(), "a & [b]")}
	for name, text := range files {
		path := filepath.Join(c.Root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); !isLink {
			require.NoError(t, os.WriteFile(path, []byte(text), 0o640))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skip("symbolic links cannot be made here:", err)
		}
	}
	return c
}

// snapshot gives every directory, link and file, with its mode.
func snapshot(t *testing.T, c Checkout) map[string]string {
	t.Helper()
	all := map[string]string{}
	require.NoError(t, filepath.Walk(c.Root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		text, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			text = textOf(t, c, path[len(c.Root):])
		}
		all[path[len(c.Root):]] = info.Mode().String() + " " + text
		return nil
	}))
	return all
}

func textOf(t *testing.T, c Checkout, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Root, name))
	require.NoError(t, err)
	return string(data)
}

func apply(t *testing.T, c Checkout, host Host, remove bool) {
	t.Helper()
	p, err := c.Plan(host, remove)
	require.NoError(t, err)
	require.NoError(t, p.Apply())
}

func TestRemovalRestoresEveryByte(t *testing.T) {
	t.Parallel()
	everyFile := func(markdown, settings, toml string) map[string]string {
		return map[string]string{
			"AGENTS.md": markdown, "CLAUDE.md": markdown, "GEMINI.md": markdown, ".codex/config.toml": toml,
			".mcp.json": settings, ".claude/settings.json": settings, ".gemini/settings.json": settings,
			"opencode.jsonc": settings, claudeLocal: settings, ".claude/.gitignore": toml,
		}
	}
	for name, files := range map[string]map[string]string{
		"nothing":     nil,
		"empty files": everyFile("", "", ""),
		"only marks":  everyFile("\uFEFF", "\uFEFF\n", "\uFEFF"),
		"empty containers": everyFile("\n", `{"mcpServers": {}, "hooks": {"SessionStart": [ ]}, "mcp": {}}`,
			"[mcp_servers]\n"),
		"no last line end": everyFile("# Rules", "{ } // none", `model = "m"`),
		"windows":          everyFile("\uFEFF# Caf\xe9\r\n", "\uFEFF{\r\n\t\"a\": 1\r\n}\r\n", "\uFEFFa = 1 # one\r\n"),
		"links": {
			"AGENTS.md": "# Rules\n", "CLAUDE.md": "-> AGENTS.md", "GEMINI.md": "-> docs/absent.md",
			".claude/skills": "-> ../.agents/skills",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := checkoutWith(t, files)
			before := snapshot(t, c)
			for _, host := range All() {
				apply(t, c, host, false)
			}
			for _, host := range All() {
				// Neither adding the later hosts nor removing the earlier ones took anything from this one.
				p, err := c.Plan(host, false)
				require.NoError(t, err)
				for _, change := range p.Changes {
					assert.Equal(t, Unchanged, change.Action(), "%s: %s", host, change.Path)
				}
				apply(t, c, host, true)
			}
			assert.Equal(t, before, snapshot(t, c))
		})
	}
}

func TestEntriesFollowTheLayoutAroundThem(t *testing.T) {
	t.Parallel()
	entry := jsonEntry{parents: []string{"s"}, key: "l", value: `{"c":1}`}
	for before, after := range map[string]string{
		`{"z":1,"s":{"a":2}}`:                  `{"z":1,"s":{"a":2, "l": {"c":1}}}`,
		"{\r\n\t\"z\": 1 // why\r\n}":          "{\r\n\t\"z\": 1, // why\r\n\t\"s\": {\r\n\t\t\"l\": {\r\n\t\t\t\"c\": 1\r\n\t\t}\r\n\t}\r\n}",
		"{\n \"s\": {\n  \"a\": 2,\n },\n}\n":  "{\n \"s\": {\n  \"a\": 2,\n  \"l\": {\n   \"c\": 1\n  },\n },\n}\n",
		"{\n \"s\": {\n  // none yet\n }\n}\n": "{\n \"s\": {\n  // none yet\n  \"l\": {\n   \"c\": 1\n  }\n }\n}\n",
	} {
		added, err := entry.add(before)
		require.NoError(t, err)
		assert.Equal(t, after, added)
		removed, err := entry.remove(added)
		require.NoError(t, err)
		assert.Equal(t, before, removed)
	}
}

func TestAnyLayoutOfJSONSurvives(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		gap := func() string {
			return rapid.SampledFrom([]string{"", "", " ", "\n  ", "\r\n\t", " // a, }\n", "/* ,\n */"}).Draw(t, "gap")
		}
		list := func(open, closing string, items ...string) string {
			for i := range items {
				items[i] = gap() + items[i] + gap()
			}
			return open + strings.Join(items, ",") + rapid.SampledFrom([]string{"", ","}).Draw(t, "comma") + gap() +
				closing
		}
		entry := jsonEntry{parents: []string{"hooks", "Start"}, mention: "ours", value: `{"run":"ours"}`}
		inner := rapid.SampledFrom([]string{`"Other":[]`, `"Start":` + list("[", "]", "1", `"two"`)}).Draw(t, "inner")
		before := list("{", "}", `"hooks":`+gap()+list("{", "}", inner), `"z":null`)

		added, err := entry.add(before)
		require.NoError(t, err)
		_, index, err := entry.find(added)
		require.NoError(t, err)
		require.GreaterOrEqual(t, index, 0)
		removed, err := entry.remove(added)
		require.NoError(t, err)
		require.Equal(t, before, removed)

		// A person may have moved it anywhere.
		items := rapid.Permutation([]string{"1", "2", entry.value}).Draw(t, "order")
		moved := `{"hooks":{"Start":` + list("[", "]", items...) + "}}"
		removed, err = entry.remove(moved)
		require.NoError(t, err)
		chain, index, err := entry.find(removed)
		require.NoError(t, err)
		require.Equal(t, -1, index)
		require.Len(t, chain[2].items, 2)
		require.Equal(t, strings.Count(moved, "/"), strings.Count(removed, "/"))
	})
}

func TestAFileInTheWayIsRefused(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		host             Host
		file, text, want string
	}{
		{Claude, ".mcp.json", "{\n\"a\": 1\n\"b\": 2}", ".mcp.json, line 3: not valid JSON"},
		{Claude, ".mcp.json", "{\n\"a\": 1\n", ".mcp.json, line 2: not valid JSON"},
		{Claude, ".mcp.json", "[]", "line 1: the settings are not a JSON object"},
		{Claude, ".claude/settings.json", "{\"hooks\": {\n\"PostToolUse\": {}}}",
			`line 2: "PostToolUse" is not a list`},
		{Claude, ".claude", "a file", "a file stands where"},
		{Claude, "CLAUDE.md", "-> ../outside.md", "not one of this checkout's files"},
		{Claude, "CLAUDE.md", "-> .git/config", "not one of this checkout's files"},
		{Claude, "CLAUDE.md", "-> absent/../CLAUDE.md", "CLAUDE.md: "},
		{Gemini, ".gemini/settings.json", `{"mcpServers": null}`, `"mcpServers" is not an object`},
		{Codex, ".codex/config.toml", "a = 1\nb = \n", "config.toml, line 2: not valid TOML"},
		{Codex, ".codex/config.toml", "a = 1\na = 2\n", "config.toml, line 2: not valid TOML"},
		{Codex, ".codex/config.toml", "a = 1\nmcp_servers = {}\n", "line 2: mcp_servers cannot be added to"},
		{AgentsMD, "AGENTS.md", "x\n<!-- lodestar:begin -->\nmine\n", "AGENTS.md, line 2: "},
		{AgentsMD, "AGENTS.md", "\xff\xfex\x00", "UTF-16"},
	} {
		_, err := checkoutWith(t, map[string]string{test.file: test.text}).Plan(test.host, false)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestLaterEditsSurviveRemoval(t *testing.T) {
	t.Parallel()
	c := checkoutWith(t, map[string]string{"AGENTS.md": "# Rules\n"})
	apply(t, c, Codex, false)
	const skill = ".agents/skills/lodestar-plan/SKILL.md"
	for name, more := range map[string]string{"AGENTS.md": "\nMore.\n", ".codex/config.toml": "\n[other]\na = 1\n",
		skill: "Mine.\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(c.Root, name), []byte(textOf(t, c, name)+more), 0o644))
	}
	edited := textOf(t, c, skill)
	apply(t, c, Codex, false)
	apply(t, c, Codex, true)
	assert.Equal(t, "# Rules\n\nMore.\n", textOf(t, c, "AGENTS.md"))
	assert.Equal(t, "[other]\na = 1", strings.TrimSpace(textOf(t, c, ".codex/config.toml")))
	assert.Equal(t, edited, textOf(t, c, skill))
	assert.NoDirExists(t, filepath.Join(c.Root, ".agents/skills/lodestar-merge"))
}

func TestAnOlderSkillIsReplacedInItsLineEnds(t *testing.T) {
	t.Parallel()
	old, err := document{"n", "d", "old"}.add("")
	require.NoError(t, err)
	updated, err := document{"n", "d: e", "new"}.add(strings.ReplaceAll(old, "\n", "\r\n"))
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(updated, "---\r\nname: n\r\ndescription: \"d: e\"\r\n---\r\n\r\nnew\r\n"), updated)
}

func TestActedAs(t *testing.T) {
	t.Parallel()
	for command, want := range map[string][]string{
		`lodestar agent join --name "Ada L" --role x`:                  {"Ada L"},
		`cd x && /bin/lodestar -C dir --json task claim T --agent=bob`: {"bob"},
		"export LODESTAR_AGENT=cy\nlodestar step tick T 1 | head":      {"cy"},
		`lodestar task claim --next`:                                   {""},
		`lodestar status --agent ada; lodestar task claim --help`:      nil,
		`echo "x; lodestar task claim --agent ada"`:                    nil,
	} {
		args, err := json.Marshal(map[string]string{"command": command})
		require.NoError(t, err)
		assert.Equal(t, want, HookInput{Tool: "Bash", ToolInput: args}.ActedAs(), command)
	}
}
