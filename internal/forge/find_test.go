package forge

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProposalPageWithoutClients(t *testing.T) {
	isolate(t)
	t.Setenv("PATH", t.TempDir())
	const compare = "/compare/main...lodestar/impl/p"
	const newRequest = "/-/merge_requests/new?merge_request%5Bsource_branch%5D=lodestar%2Fimpl%2Fp" +
		"&merge_request%5Btarget_branch%5D=main"
	for _, c := range []struct {
		remote   string
		settings Settings
		want     string
	}{
		{"git@github.com:o/r.git", Settings{}, "https://github.com/o/r" + compare},
		{"ssh://git@ssh.github.com:443/o/r", Settings{}, "https://github.com/o/r" + compare},
		{"https://me:secret@GitLab.com:443/o/sub/r.git/", Settings{}, "https://gitlab.com/o/sub/r" + newRequest},
		{"git@gitlab.example.com:o/r", Settings{}, "https://gitlab.example.com/o/r" + newRequest},
		{"http://code.example:3000/o/r", Settings{}, "http://code.example:3000/o/r" + compare},
		{"git@ssh.example:o/r", Settings{"GitLab", "http://example/git/"}, "http://example/git/o/r" + newRequest},
		{"http://example/git/o/r", Settings{"forgejo", "http://example/git"}, "http://example/git/o/r" + compare},
		{"../o/r:1/r.git", Settings{}, ""},
		{"file:///o/r.git", Settings{}, ""},
		{`C:/o/r.git`, Settings{}, ""},
	} {
		found := find(t, c.remote, c.remote, c.settings)
		require.Equal(t, c.want, found.ProposalPage(proposal), c.remote)
		_, err := found.Propose(t.Context(), proposal)
		require.ErrorAs(t, err, new(*NoClientError), c.remote)
		if c.want == "" {
			require.EqualError(t, err, noHost)
		}
	}
	fork := find(t, "https://github.com/o/r", "git@github.com:me/r", Settings{})
	require.Equal(t, "https://github.com/o/r/compare/main...me:lodestar/impl/p", fork.ProposalPage(proposal))
	mirror := find(t, "https://example/o/r", "git@github.com:me/r", Settings{})
	require.Equal(t, "https://github.com/me/r"+compare, mirror.ProposalPage(proposal))
}

func TestBadSettings(t *testing.T) {
	remote := ParseRemote("https://example/o/r")
	for _, settings := range []Settings{{Kind: "gerrit"}, {Site: "example"}} {
		_, err := Find(t.Context(), Project{Base: remote, Head: remote}, settings)
		require.ErrorAs(t, err, new(*SettingError))
	}
}

func TestLiteral(t *testing.T) {
	for text, want := range map[string]string{
		"- step-1: Don't (ever) log in, née a/b.go.": "- step-1: Don't (ever) log in, née a/b.go.",
		"Fixes #1, o/r#2 and gh-3 for @all":          "Fixes `#1,` `o/r#2` and `gh-3` for `@all`",
		"/merge\n# Big\n---":                         "`/merge`\n`#` Big\n`---`",
		"<!-- ![a](http://b) *c*":                    "`<!--` `![a](http://b)` `*c*`",
		"a` @b ``":                                   "`` a` `` `@b` ``` `` ```",
	} {
		require.Equal(t, want, Literal(text))
	}
}
