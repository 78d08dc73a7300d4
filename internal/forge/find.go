package forge

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// Settings are what a user has said of a forge that cannot be recognized. Both are optional.
type Settings struct {
	// Kind is github, gitlab, gitea or forgejo.
	Kind string
	// Site is the address of its front page.
	Site string
}

// SettingError is a value in Settings that makes no sense.
type SettingError struct{ Value, Want string }

func (e *SettingError) Error() string { return fmt.Sprintf("%q is not %s", e.Value, e.Want) }

// Find returns the forge of a project. Unless the settings or the host's name tell, it is the one whose client is
// logged in there. Finding it uses no network. Its error is a *SettingError.
func Find(ctx context.Context, project Project, settings Settings) (Forge, error) {
	project, err := project.onTheWeb(ctx, settings.Site)
	if err != nil {
		return nil, err
	}
	kind := strings.ToLower(settings.Kind)
	if kind == "" {
		kind = recognize(ctx, project)
	}
	switch kind {
	case "github", "":
		return gitHub{Project: project, guessed: kind == "" && project.Base.Host != ""}, nil
	case "gitlab":
		return gitLab{project}, nil
	case "gitea", "forgejo":
		return newGitea(ctx, project), nil
	}
	return nil, &SettingError{Value: settings.Kind, Want: "github, gitlab, gitea or forgejo"}
}

// recognize returns the kind of a project's forge, or "" if nothing tells.
func recognize(ctx context.Context, project Project) string {
	host := project.Base.Host
	switch {
	case host == "":
		return ""
	case isGitHubs(host) || host == hostOf(os.Getenv("GH_HOST")):
		return "github"
	case host == "gitlab.com" || host == gitLabHost():
		return "gitlab"
	case host == "codeberg.org" || newGitea(ctx, project).loginErr == nil:
		return "gitea"
	case gitLab{project}.loggedIn(ctx):
		return "gitlab"
	}
	switch label, _, _ := strings.Cut(host, "."); label {
	case "github", "gitlab", "gitea", "forgejo":
		return label
	}
	return ""
}

// onTheWeb gives both repositories the address that their forge has on the web. A branch on another host than its
// target cannot be proposed there, so it is proposed where it is.
func (p Project) onTheWeb(ctx context.Context, site string) (Project, error) {
	p.Base = resolveAlias(ctx, p.Base)
	p.Head = resolveAlias(ctx, p.Head)
	if withoutPort(p.Base.Host) != withoutPort(p.Head.Host) {
		p.Base = p.Head
	}
	if p.Base.bySSH {
		p.Base.Scheme, p.Base.Host, p.Base.bySSH = p.Head.Scheme, p.Head.Host, p.Head.bySSH
	}
	p.Head.Scheme, p.Head.Host = p.Base.Scheme, p.Base.Host
	if site == "" || p.Base.Host == "" {
		return p, nil
	}
	return p.at(site)
}

// at moves both repositories to a site.
func (p Project) at(site string) (Project, error) {
	u, err := url.Parse(site)
	if err != nil || u.Host == "" || checkURL(site) != nil {
		return p, &SettingError{Value: site, Want: "an address that starts with https:// or http://"}
	}
	directory := strings.TrimLeft(strings.TrimSuffix(u.Path, "/")+"/", "/")
	move := func(r Repository) Repository {
		return Repository{Scheme: u.Scheme, Host: hostOf(site), Path: directory + strings.TrimPrefix(r.Path, directory)}
	}
	p.Base, p.Head = move(p.Base), move(p.Head)
	return p, nil
}

// resolveAlias replaces a name from ssh's configuration by the host that it stands for.
func resolveAlias(ctx context.Context, r Repository) Repository {
	if !r.bySSH || r.Host == "github.com" || r.Host == "gitlab.com" {
		return r
	}
	out, _, _ := program{name: "ssh"}.run(ctx, "", "-G", r.Host) // without ssh the name is no alias
	for line := range strings.Lines(string(out)) {
		if host, found := strings.CutPrefix(line, "hostname "); found {
			r.Host = strings.TrimSpace(host)
		}
	}
	// These two serve ssh on port 443.
	if r.Host == "ssh.github.com" || r.Host == "altssh.gitlab.com" {
		_, r.Host, _ = strings.Cut(r.Host, ".")
	}
	return r
}

func withoutPort(host string) string { return (&url.URL{Host: host}).Hostname() }
