package ops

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
var GC = Op[GCRequest, GCResult]{Info{
	Name: "gc", Effect: Writes, Summary: "Pack Lodestar's loose objects",
	Explain: `Packs the objects of the state, and the repository's refs. It rewrites no history and is safe beside other commands.
Writes start it in the background when it is due, so it is seldom needed by hand.`,
}, runGC}

func runGC(c *call, req GCRequest) (GCResult, error) {
	// Packing reads no record, so it also serves state that is damaged or newer than this program.
	if err := c.openRepository(); err != nil {
		return GCResult{}, err
	}
	packed, err := c.state.Collect(c.ctx, !req.Auto)
	if hasCode(err, Internal) {
		err = c.blameLost(err)
	}
	return GCResult{packed.Objects, packed.Packs}, err
}
