package admin

import "lodestar/internal/ops"

// GCRequest asks for packing.
type GCRequest struct {
	Auto bool `json:"auto,omitempty" jsonschema:"leave large packs as they are, as packing in the background does"`
}

// GCResult reports packing.
type GCResult struct {
	// Objects counts the loose objects that were packed, and Packs the packs of Lodestar's that there are now.
	Objects int `json:"objects"`
	Packs   int `json:"packs"`
}

// GC packs the state's objects.
var GC = ops.Op[GCRequest, GCResult]{Info: ops.Info{
	Name: "gc", Effect: ops.Writes, Summary: "Pack Lodestar's git objects to save space",
	Explain: `Packs the objects of the state, and the repository's refs. It rewrites no history and is safe beside other commands.
Writes start it in the background when it is due, so it is seldom needed by hand.
It deletes what is left of removed worktrees and, without --auto, the spare checkouts that are kept for later tasks.`,
}, Func: runGC}

func runGC(c *ops.Call, req GCRequest) (GCResult, error) {
	// Packing reads no record, so it also serves state that is damaged or newer than this program.
	if err := c.OpenRepository(); err != nil {
		return GCResult{}, err
	}
	if req.Auto {
		// This comes last because it can take long. Packing afterwards would put files back into a .git/lodestar that
		// was deleted meanwhile, as by uninstall.
		defer c.Workspace().EmptyTrash()
	} else {
		c.Workspace().SweepSlots(c.Ctx)
		c.Workspace().DropAllSpares(c.Ctx)
	}
	packed, err := c.State.Collect(c.Ctx, !req.Auto)
	if ops.HasCode(err, ops.Internal) {
		err = blameLost(c, err)
	}
	return GCResult{packed.Objects, packed.Packs}, err
}
