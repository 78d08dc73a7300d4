package forge

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Repository is where a repository is on the web. It is zero for a remote that is only a directory.
type Repository struct {
	// Scheme is https or http, and Host may have a port.
	Scheme, Host string
	// Path is OWNER/NAME. GitLab's subgroups, or the directory in which a forge is installed, make it longer.
	Path string
	// bySSH is true if Scheme and Host are guessed from an address for ssh.
	bySSH bool
}

// noHost is why a remote that is only a directory gets no pull request.
const noHost = "the remote's URL names no repository on a forge"

// ParseRemote reads the URL of a git remote. It drops any user and password.
func ParseRemote(remote string) Repository {
	if host, rest, found := strings.Cut(remote, ":"); found && !strings.HasPrefix(rest, "//") {
		// This is scp's form, unless it is a path with a colon, or starts with a drive's letter.
		if strings.Contains(host, "/") || len(host) < 2 {
			return Repository{}
		}
		remote = "ssh://" + host + "/" + strings.TrimPrefix(rest, "/")
	}
	u, err := url.Parse(remote)
	if err != nil || u.Host == "" || strings.HasPrefix(u.Host, "-") {
		return Repository{}
	}
	name := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	if !strings.Contains(name, "/") {
		return Repository{}
	}
	switch u.Scheme {
	case "http", "https":
		return Repository{Scheme: u.Scheme, Host: hostOf(u.Scheme + "://" + u.Host), Path: name}
	case "ssh", "git+ssh", "git":
		return Repository{Scheme: "https", Host: strings.ToLower(u.Hostname()), Path: name, bySSH: true}
	}
	return Repository{}
}

// URL returns the address of the repository's page.
func (r Repository) URL() string {
	return (&url.URL{Scheme: r.Scheme, Host: r.Host, Path: "/" + r.Path}).String()
}

func (r Repository) owner() string { return path.Base(path.Dir(r.Path)) }

// fullName returns OWNER/NAME.
func (r Repository) fullName() string { return r.owner() + "/" + path.Base(r.Path) }

func (r Repository) is(other Repository) bool {
	return r.Host == other.Host && strings.EqualFold(r.Path, other.Path)
}

// hostOf returns the host and any unusual port of an address, which need not have a scheme.
func hostOf(address string) string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	usualPort := ":443"
	if u.Scheme == "http" {
		usualPort = ":80"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}

// request is the address of a pull request, taken apart.
type request struct {
	Repository
	number string
}

// checkURL keeps an address, which may come from stored state, from passing for an option.
func checkURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return notARequest(address)
	}
	return nil
}

func notARequest(address string) error {
	return fmt.Errorf("%w: %.100q is not a pull request's URL", ErrUnavailable, address)
}

// parseRequest reads the address of a pull request, in which marker comes between the repository and the number.
func parseRequest(address, marker string) (request, error) {
	form := regexp.MustCompile(`^(https?://[^/]+(?:/[\w.-]+){2,})` + marker + `(\d+)$`)
	parts := form.FindStringSubmatch(address)
	if parts == nil || strings.Contains(address, "/../") {
		return request{}, notARequest(address)
	}
	return request{Repository: ParseRemote(parts[1]), number: parts[2]}, nil
}

// Project is the repository that a pull request is made to, and the one that has its branch.
type Project struct {
	// Dir is a checkout, in which the clients run.
	Dir        string
	Base, Head Repository
}

// fromFork reports whether the branch is in another repository than the target.
func (p Project) fromFork() bool { return !p.Head.is(p.Base) }

// qualified returns a branch as GitHub and Gitea want the head of a pull request.
func (p Project) qualified(branch string) string {
	if p.fromFork() {
		return p.Head.owner() + ":" + branch
	}
	return branch
}

// comparePage returns the page on which GitHub and Gitea offer to open a pull request.
func (p Project) comparePage(proposal Proposal) string {
	if p.Base.Host == "" {
		return ""
	}
	page := url.URL{Path: "/compare/" + proposal.Base + "..." + p.qualified(proposal.Head)}
	return p.Base.URL() + page.EscapedPath()
}

// ownRequest is parseRequest for an address that must be on the project's forge.
func (p Project) ownRequest(address, marker string) (request, error) {
	r, err := parseRequest(address, marker)
	if err == nil && r.Host != p.Base.Host {
		return r, fmt.Errorf("%w: %s is not on %s, which is this clone's forge", ErrUnavailable, address, p.Base.Host)
	}
	return r, err
}
