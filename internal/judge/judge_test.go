package judge

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/settings"
)

// change is work held in memory. Every file counts as changed.
type change struct {
	dir, tree, task         string
	files, handoffs, grants map[string]string
	deleted, locks, passed  []string
}

func (c *change) Subject() string      { return "p/t" }
func (c *change) Tree() string         { return c.tree }
func (c *change) Dir() (string, error) { return c.dir, nil }
func (c *change) Env() []string        { return []string{"LODESTAR_TASK=" + c.task} }

func (c *change) CheckoutEnv(string) ([]string, error) { return nil, nil }

func (c *change) Diff() (string, error)  { return "+the patch\nPASS\n", nil }
func (c *change) Locks() []string        { return c.locks }
func (c *change) Goal() string           { return "the goal" }
func (c *change) MayHaveLeftovers() bool { return false }
func (c *change) Passed(key string) bool { return slices.Contains(c.passed, key) }

func (c *change) Changed() ([]string, error) {
	return append(slices.Sorted(maps.Keys(c.files)), c.deleted...), nil
}

func (c *change) Read(paths ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, path := range paths {
		if text, ok := c.files[path]; ok {
			files[path] = []byte(text)
		}
	}
	return files, nil
}

func (c *change) Handoff(kind string) (string, bool, error) {
	body, ok := c.handoffs[kind]
	return body, ok, nil
}

func (c *change) Granted(check string) (string, bool) {
	reason, ok := c.grants[check]
	return reason, ok
}

func (c *change) judged(t *testing.T, agent string, checks ...settings.Check) Verdict {
	t.Helper()
	v, err := Judge{Agent: agent}.Run(t.Context(), checks, c)
	require.NoError(t, err)
	return v
}

func outcomes(v Verdict) string {
	var all []string
	for _, r := range v.Results {
		all = append(all, r.Name+" "+string(r.Status))
	}
	return strings.Join(all, ", ")
}

func TestKinds(t *testing.T) {
	t.Parallel()
	const needsN = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`
	work := &change{
		dir: t.TempDir(),
		files: map[string]string{
			"src/a.go": "// Licence\npackage a // token=hunter2\n", "src/logo.png": "\x89PNG\x00\xff\xfe\x00",
			"empty.yaml": "",
			"good.json":  "\ufeff{\"n\": 1}", "comma.json": `{"n": 1,}`, "good.yaml": "n: 1", "bad.yaml": "n: one",
			"schema.json": needsN,
		},
		deleted: []string{"src/old.go"}, locks: []string{"src/**", "*.json"},
		handoffs: map[string]string{"design": "Here it is:\n```json\n{\"n\": 2}\n```\n", "notes": "prose"},
		grants:   map[string]string{"signed": "Ada"},
	}
	for name, c := range map[string]struct {
		check  settings.Check
		passes bool
		output string
	}{
		"command":   {settings.Check{Run: "echo fine"}, true, "^fine$"},
		"failure":   {settings.Check{Run: "echo out; echo err >&2; exit 3"}, false, "^out\nerr\nexit status 3$"},
		"red":       {settings.Check{Run: "exit 1", MustFail: true}, true, "exit status 1"},
		"not red":   {settings.Check{Run: "true", MustFail: true}, false, "has to fail"},
		"never ran": {settings.Check{Run: "./absent", MustFail: true}, false, "exit status 127"},
		"never ended": {settings.Check{Run: "sleep 600", MustFail: true, Timeout: 20 * time.Millisecond}, false,
			"timed out after 20ms"},
		"require": {settings.Check{Require: "^// Licence$", Files: []string{"src/**"}}, true, "^$"},
		"lacking": {settings.Check{Require: "n: 1", Files: []string{"good.yaml", "bad.yaml"}}, false,
			"^bad.yaml lacks n: 1$"},
		"forbid":      {settings.Check{Forbid: `token=\w+`}, false, `^src/a.go:2 matches token=\\w\+$`},
		"elsewhere":   {settings.Check{Forbid: "token", Files: []string{"*.json"}}, true, "^$"},
		"JSON":        {settings.Check{Schema: needsN, File: "good.json"}, true, "^$"},
		"nearly JSON": {settings.Check{Schema: needsN, File: "comma.json"}, false, "comma.json: it is not JSON"},
		"YAML":        {settings.Check{Schema: "schema.json", File: "good.yaml"}, true, "^$"},
		"wrong type": {settings.Check{Schema: "schema.json", File: "bad.yaml"}, false,
			"bad.yaml: it does not fit.*integer"},
		"empty":     {settings.Check{Schema: needsN, File: "empty.yaml"}, false, "^empty.yaml"},
		"no file":   {settings.Check{Schema: needsN, File: "absent.json"}, false, "absent.json is missing"},
		"no schema": {settings.Check{Schema: "absent.json", File: "good.json"}, false, "no schema at absent.json"},
		"handoff":   {settings.Check{Schema: needsN, Handoff: "design"}, true, "^$"},
		"prose": {settings.Check{Schema: needsN, Handoff: "notes"}, false,
			"the notes handoff: it does not fit"},
		"no handoff": {settings.Check{Schema: needsN, Handoff: "review"}, false, "the review handoff is missing"},
		"locks": {settings.Check{WithinLocks: true}, false,
			"^bad.yaml is outside.*\nempty.yaml .*\ngood.yaml [^\n]*$"},
		"signed":         {settings.Check{SignOff: true}, true, "^Ada$"},
		"unsigned":       {settings.Check{SignOff: true}, false, "--sign-off unsigned$"},
		"no model":       {settings.Check{Opinion: "Good?"}, false, "judge.agent"},
		"of a later day": {settings.Check{}, false, "needs exactly one of"},
	} {
		c.check.Name = name
		v := work.judged(t, "", c.check)
		assert.Equal(t, c.passes, v.Passed, name)
		assert.Regexp(t, c.output, v.Results[0].Output, name)
	}
}

func TestSeverities(t *testing.T) {
	t.Parallel()
	work := &change{dir: t.TempDir(), grants: map[string]string{"excused": "Ada: known", "r1": "Ada: please"}}
	failing := func(name string, s settings.Severity) settings.Check {
		return settings.Check{Name: name, Run: "touch " + name + "; false", Severity: s}
	}

	v := work.judged(t, "", failing("r1", ""), failing("b1", settings.Blocking), failing("b2", settings.Blocking))
	assert.Equal(t, "b1 failed, b2 skipped, r1 skipped", outcomes(v))
	assert.False(t, v.Passed)
	assert.NoFileExists(t, filepath.Join(work.dir, "r1"))

	v = work.judged(t, "", failing("r1", ""), failing("r2", settings.Required), failing("a", settings.Advisory))
	assert.Equal(t, "r1 failed, r2 failed, a failed", outcomes(v))
	assert.Len(t, v.Failures(), 2)
	assert.False(t, v.Passed)

	v = work.judged(t, "", failing("a", settings.Advisory), failing("excused", settings.Advisory),
		failing("i", settings.Informational))
	assert.Equal(t, "a failed, excused overridden, i failed", outcomes(v))
	assert.Equal(t, "Ada: known", v.Results[1].Reason)
	assert.True(t, v.Passed)
}

func TestOpinionRefusesAndNeverRescues(t *testing.T) {
	t.Parallel()
	work := &change{dir: t.TempDir()}
	opinion := settings.Check{Name: "model", Opinion: "Is it tidy?", Severity: settings.Blocking}
	v := work.judged(t, "touch asked; echo PASS", opinion, settings.Check{Name: "tests", Run: "false"})
	assert.Equal(t, "tests failed, model skipped", outcomes(v))
	assert.False(t, v.Passed)
	assert.NoFileExists(t, filepath.Join(work.dir, "asked"))

	for agent, passes := range map[string]bool{
		"cat >asked; echo Fine.; echo '**Pass**'": true, "echo PASS; echo 12 tokens used >&2": true,
		"echo PASS; echo FAIL": false, "echo PASS; exit 1": false, "echo It does not PASS": false, "cat": false,
		"true": false,
	} {
		assert.Equal(t, passes, work.judged(t, agent, opinion).Passed, agent)
	}
	question, err := os.ReadFile(filepath.Join(work.dir, "asked"))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)the goal.*\+the patch.*Is it tidy\?`, string(question))

	first, second := settings.Check{Name: "first", Opinion: "A?"}, settings.Check{Name: "second", Opinion: "B?"}
	assert.Equal(t, "first failed, second failed", outcomes(work.judged(t, "echo FAIL", first, second)))
	assert.Equal(t, "model failed, first skipped", outcomes(work.judged(t, "echo FAIL", first, opinion)))
}

func TestPassIsReusedForTheSameTreeAndCheck(t *testing.T) {
	t.Parallel()
	work := &change{dir: t.TempDir(), tree: "t1", task: "a"}
	plain, ofTask := settings.Check{Name: "plain", Run: "true"}, settings.Check{Name: "own", Run: ": $LODESTAR_TASK"}
	before := work.judged(t, "", plain, ofTask)
	work.passed = []string{before.Results[0].Key, before.Results[1].Key}
	reused := func(check settings.Check) bool { return work.judged(t, "", check).Results[0].Reused }
	assert.True(t, reused(plain))
	assert.True(t, reused(ofTask))

	edited := settings.Check{Name: "plain", Run: "true; true"}
	assert.False(t, reused(edited))
	assert.NotEqual(t, before.Checks, work.judged(t, "", edited, ofTask).Checks)
	work.task = "b"
	assert.True(t, reused(plain))
	assert.False(t, reused(ofTask))
	work.tree = "t2"
	assert.False(t, reused(plain))
}

func TestOutputKeepsItsEnd(t *testing.T) {
	t.Parallel()
	work := &change{dir: t.TempDir()}
	output := work.judged(t, "", settings.Check{Name: "loud",
		Run: `echo start; yes noise | head -n 200000; printf 'the cause \377\n'; exit 2`}).Results[0].Output
	assert.Less(t, len(output), 8<<10+100)
	assert.Regexp(t, "(?s)^\\[…\\]\n.*noise\nthe cause \uFFFD\nexit status 2$", output)
	assert.NotContains(t, output, "start")
}

func TestSuggest(t *testing.T) {
	t.Parallel()
	const scripts = `{"scripts": {"test": "jest"}}`
	for _, c := range []struct {
		want  string
		files map[string]string
	}{
		{"go test ./...; go vet ./...", map[string]string{"go.mod": "", "Makefile": "test:"}},
		{"cargo test; cargo clippy", map[string]string{"Cargo.toml": ""}},
		{"npm test", map[string]string{"package.json": scripts}},
		{"pnpm test", map[string]string{"package.json": scripts, "pnpm-lock.yaml": ""}},
		{"python -m pytest", map[string]string{"pyproject.toml": "", "package.json": "{"}},
		{"make test", map[string]string{"Makefile": "all:\ntest: all\n"}},
		{"", map[string]string{"Makefile": "latest:\n",
			"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}},
	} {
		checkout := fstest.MapFS{}
		for name, text := range c.files {
			checkout[name] = &fstest.MapFile{Data: []byte(text)}
		}
		var commands []string
		for _, check := range Suggest(checkout) {
			require.NoError(t, check.Validate())
			commands = append(commands, check.Run)
		}
		assert.Equal(t, c.want, strings.Join(commands, "; "))
	}
}
