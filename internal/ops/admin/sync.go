package admin

import (
	"cmp"
	"errors"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
)

// SyncRequest exchanges state with a remote.
type SyncRequest struct {
	Remote string `json:"remote,omitempty" jsonschema:"the remote's name; by default git's lodestar.remote, else origin"`
	Pull   bool   `json:"pull,omitempty" jsonschema:"only bring the remote's changes here"`
	Push   bool   `json:"push,omitempty" jsonschema:"only send the changes made here"`
	Code   bool   `json:"code,omitempty" jsonschema:"also exchange the branches of open plans and tasks"`
}

// Sync exchanges state with a remote.
var Sync = ops.Op[SyncRequest, ops.SyncResult]{Info: ops.Info{
	Name: "sync", Effect: ops.Writes, Summary: "Exchange plans and progress with a git remote",
	Explain: `Works with any git remote, also in a fresh clone. Diverged histories are merged, and none is ever discarded.
Where two clones claimed or changed the same thing, "overruled" says who lost. --code also carries the plans' and tasks' branches.`,
}, Func: runSync}

func runSync(c *ops.Call, req SyncRequest) (res ops.SyncResult, err error) {
	if req.Pull && req.Push {
		return res, ops.Refuse(ops.Usage, "--pull and --push exclude each other: pass neither to do both")
	}
	if err := c.OpenRepository(); err != nil {
		return res, err
	}
	timeout := ops.UnattendedTimeout
	if c.Env.Confirm != nil {
		timeout = 0
	}
	remote, err := c.NewRemote(req.Remote, timeout)
	if err != nil {
		return res, err
	}
	wasShared := c.State.Shared()
	err = remote.Sync(c.Ctx, exchange.Options{NoPull: req.Push, NoPush: req.Pull, Code: req.Code})
	if !wasShared && c.State.Shared() {
		// The clone has become shared even if the rest of the sync failed.
		decideErr := c.LetForkParentDecide(remote.Name)
		err = cmp.Or(err, decideErr)
	}
	res = c.SyncResult(remote)
	if len(res.Pulled) > 0 {
		_ = c.State.CacheEndedPlans() // only a cache
		noteBroken(c, res.Pulled)
	}
	if err == nil {
		err = ops.LeftOut(remote)
	}
	if err == nil && req.Code && !req.Pull {
		merges.RemoveMergedFromRemote(c, remote.Name)
	}
	if _, openErr := c.Open(); err == nil && errors.Is(openErr, state.ErrNotInitialized) {
		c.Warn("neither this clone nor %s has any state yet", remote.Name)
		c.Suggest(c.Command("init"))
	}
	return res, err
}

// noteBroken warns of what was fine in each clone and is not when joined.
func noteBroken(c *ops.Call, pulled []ops.MovedRef) {
	for _, moved := range pulled {
		id, isPlan := strings.CutPrefix(moved.Ref, state.PlanPrefix)
		if !isPlan || moved.From == "" {
			continue
		}
		_ = c.State.ViewPlan(id, func(p *state.Plan) error { // it was validated a moment ago
			if broken := p.Counts().Broken; broken > 0 {
				const warning = "plan %s has %s in a dependency cycle or with a missing dependency, " +
					"which cannot be claimed until task update mends the links"
				c.Warn(warning, id, phrase.Count(broken, "task"))
			}
			if left := p.Counts().Unfinished(); p.Life.State == plan.Merged && left > 0 {
				c.Warn("plan %s was merged without %s that another clone added or reopened", id, phrase.Count(left, "task"))
			}
			return nil
		})
	}
}
