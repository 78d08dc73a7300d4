package targets

import (
	"cmp"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
)

// ForgeOf returns the forge for pull requests to a target branch. They are made to the repository that the target
// follows, from the one that Lodestar pushes to, which is a fork if it is another.
func ForgeOf(c *ops.Call, target string) (forge.Forge, error) {
	remote, err := c.RemoteName("")
	if err != nil {
		return nil, err
	}
	followed, _ := c.State.Git.Config("branch." + target + ".remote")
	project := forge.Project{
		Dir:  cmp.Or(c.State.Git.WorkTree(), c.Workspace().MainDir(), c.State.Git.CommonDir()),
		Base: repositoryOf(c, cmp.Or(followed, remote), false),
		Head: repositoryOf(c, remote, true),
	}
	var settings forge.Settings
	settings.Kind, _ = c.State.Git.Config("lodestar.forge")
	settings.Site, _ = c.State.Git.Config("lodestar.forgeurl")
	found, err := forge.Find(c.Ctx, project, settings)
	if err != nil {
		return nil, ops.Refuse(ops.InvalidInput, "git's lodestar.forge or lodestar.forgeURL is wrong: %v", err)
	}
	return found, nil
}

// repositoryOf returns the first of a remote's URLs that is on a host.
func repositoryOf(c *ops.Call, remote string, push bool) forge.Repository {
	for _, url := range c.Workspace().RemoteURLs(c.Ctx, remote, push) {
		if repository := forge.ParseRemote(url); repository.Host != "" {
			return repository
		}
	}
	return forge.Repository{}
}

// ViewPullRequest asks the forge about a pull request to a target branch.
func ViewPullRequest(c *ops.Call, target, address string) (*forge.PullRequest, error) {
	host, err := ForgeOf(c, target)
	if err != nil {
		return nil, err
	}
	return host.View(c.Ctx, address)
}
