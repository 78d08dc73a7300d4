package exchange

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// target is one place that git pushes to: the remote itself, or a stand-in for it that has only one of its URLs.
type target struct {
	name string
	// url and config define a stand-in.
	url    string
	config []string
	// env is added to git's environment.
	env []string
	// barred says why the pre-push hook keeps code from this place.
	barred error
}

// pushTargets returns where the remote's pushes go. The first place is the one that is fetched from, and it alone
// decides. Git would push to all of them at once, and so give the others a decision that the first refuses.
func (r *Remote) pushTargets(ctx context.Context) ([]target, error) {
	if r.targets != nil {
		return r.targets, nil
	}
	config, err := r.readConfig(ctx)
	if err != nil {
		return nil, err
	}
	key, urls := "pushurl", config["pushurl"]
	if len(urls) == 0 {
		key, urls = "url", config["url"]
	}
	if len(urls) < 2 || len(config["url"]) == 0 {
		r.targets = []target{{name: r.Name}}
		return r.targets, nil
	}
	fetched := config["url"][0]
	deciding := config.standIn(0, "url", fetched)
	var others []target
	for i, address := range urls {
		if repositoryAt(address) == repositoryAt(fetched) {
			deciding = config.standIn(0, key, address)
		} else {
			others = append(others, config.standIn(i+1, key, address))
		}
	}
	r.targets = append([]target{deciding}, others...)
	return r.targets, nil
}

// remoteConfig holds the values of each key in a remote's section of git's configuration.
type remoteConfig map[string][]string

func (r *Remote) readConfig(ctx context.Context) (remoteConfig, error) {
	section := "remote." + r.Name + "."
	entries, err := r.Git.Fields(ctx, "config", "-z", "--get-regexp", "^"+regexp.QuoteMeta(section)+"[^.]+$")
	if err != nil && gitcmd.ExitCode(err) != 1 { // with 1 there is no such key
		return nil, err
	}
	config := remoteConfig{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(strings.TrimPrefix(entry, section), "\n")
		if value == "" { // this empties a list of URLs
			delete(config, key)
			continue
		}
		config[key] = append(config[key], value)
	}
	return config, nil
}

// standIn returns a remote like this one, with one address under key, which is url or pushurl.
func (c remoteConfig) standIn(number int, key, address string) target {
	t := target{name: fmt.Sprint("lodestar-url-", number), url: address}
	set := func(key, value string) { t.config = append(t.config, "remote."+t.name+"."+key+"="+value) }
	set("url", address)
	if key != "url" {
		set(key, address)
	}
	for _, kept := range []string{"receivepack", "proxy", "proxyauthmethod", "vcs", "fetch", "lfsurl", "lfspushurl"} {
		for _, value := range c[kept] {
			set(kept, value)
		}
	}
	return t
}

// repositoryAt reduces an address to its host and path, which are the same over ssh and https.
func repositoryAt(address string) string {
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git")
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		if parsed.Scheme == "ssh" {
			return parsed.Hostname() + parsed.Path
		}
		return parsed.Host + parsed.Path
	}
	host, path, isSSH := strings.Cut(address, ":")
	if !isSSH {
		return address
	}
	return host[strings.LastIndex(host, "@")+1:] + "/" + strings.TrimPrefix(path, "/")
}

// copyTo passes on to the remote's other push URLs what the deciding one took. A failure there changes nothing.
func (r *Remote) copyTo(ctx context.Context, others []target, taken []offer) {
	if len(others) == 0 || len(taken) == 0 {
		return
	}
	copies := slices.Clone(taken)
	for i := range copies {
		copies[i].exact = false
	}
	for _, to := range others {
		err := to.barred
		if err == nil {
			_, err = r.runAt(ctx, to, pushArgs(to, copies)...)
		}
		if err != nil {
			r.warn("%s took the push, but another of its push URLs did not: %v", r.Name, err)
		}
	}
}
