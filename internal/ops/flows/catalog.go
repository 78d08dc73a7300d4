package flows

import (
	"errors"
	"maps"
	"slices"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// flowFiles returns every flow's file by name. One of the project's own replaces a built-in one.
func flowFiles(c *ops.Call) (all, own map[string][]byte, err error) {
	if _, err := c.Open(); err != nil {
		return nil, nil, err
	}
	all = map[string][]byte{}
	for _, name := range flow.Builtins() {
		all[name] = flow.Builtin(name)
	}
	own, err = c.State.FlowFiles()
	maps.Copy(all, own)
	return all, own, err
}

// Named returns the file and the definition of a flow that can be started.
func Named(c *ops.Call, name string) ([]byte, *flow.Definition, error) {
	files, _, err := flowFiles(c)
	if err != nil {
		return nil, nil, err
	}
	if files[name] == nil {
		return nil, nil, ops.UnknownName("flow", name, slices.Sorted(maps.Keys(files))).Try(c.Command("flow.list"))
	}
	definition, err := flow.Parse(files[name])
	if err != nil {
		return nil, nil, ops.Refuse(ops.InvalidInput, "flow %s: %v", name, err)
	}
	return files[name], definition, nil
}

// FlowSummary is a flow that can be started.
type FlowSummary struct {
	Name    string       `json:"name"`
	For     flow.Subject `json:"for"`
	About   string       `json:"about"`
	Stages  []string     `json:"stages"`
	Builtin bool         `json:"builtin"`
	// Definition is the flow's file, where one flow was asked for.
	Definition string `json:"definition,omitempty"`
}

func flowSummary(d *flow.Definition, builtin bool) FlowSummary {
	s := FlowSummary{Name: d.Name, For: d.For, About: d.About, Builtin: builtin}
	for _, stage := range d.Stages {
		s.Stages = append(s.Stages, stage.Name)
	}
	return s
}

// FlowListRequest asks for the flows.
type FlowListRequest struct {
	Name string `json:"name,omitempty" cli:"arg" jsonschema:"print this flow's definition"`
}

// FlowListResult lists flows.
type FlowListResult struct {
	Flows []FlowSummary `json:"flows"`
}

// FlowList lists the flows that can be started.
var FlowList = ops.Op[FlowListRequest, FlowListResult]{Info: ops.Info{
	Name: "flow.list", Effect: ops.Reads, Summary: "List the flows, or print one's definition",
	Explain: `Lists the built-in flows and the project's own. A printed definition is a starting point for "flow add".`,
}, Func: runFlowList}

func runFlowList(c *ops.Call, req FlowListRequest) (res FlowListResult, err error) {
	files, own, err := flowFiles(c)
	if err != nil {
		return res, err
	}
	if req.Name != "" {
		file, definition, err := Named(c, req.Name)
		if err != nil {
			return res, err
		}
		summary := flowSummary(definition, own[req.Name] == nil)
		summary.Definition = string(file)
		return FlowListResult{[]FlowSummary{summary}}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		definition, err := flow.Parse(files[name])
		if err != nil {
			c.Warn("left out flow %s: %v", name, err)
			continue
		}
		res.Flows = append(res.Flows, flowSummary(definition, own[name] == nil))
	}
	return res, nil
}

// FlowAddRequest stores a flow.
type FlowAddRequest struct {
	File string `json:"file" cli:"arg" jsonschema:"the flow's YAML file; - is standard input"`
}

// FlowAdd stores one of the project's own flows.
var FlowAdd = ops.Op[FlowAddRequest, FlowSummary]{Info: ops.Info{
	Name: "flow.add", Effect: ops.Destroys, Summary: "Store a flow of the project's own",
	Explain: `It replaces a flow of the same name, except in runs that have started. Its commands are trusted in this clone, and in no other.`,
}, Func: runFlowAdd}

func runFlowAdd(c *ops.Call, req FlowAddRequest) (res FlowSummary, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	file, err := c.ReadText(req.File)
	if err != nil {
		return res, err
	}
	definition, err := flow.Parse(file)
	if errors.Is(err, plan.ErrTooLarge) {
		return res, err
	} else if err != nil {
		return res, ops.Refuse(ops.InvalidInput, "%s: %v", req.File, err)
	}
	if err := c.State.PutFlowFile(c.Ctx, c.Event("", "add flow %s", definition.Name), definition.Name, file); err != nil {
		return res, err
	}
	for _, command := range definition.Commands() {
		if err := c.TrustList().Add(command.Run); err != nil {
			return res, err
		}
	}
	return flowSummary(definition, false), nil
}

// Commands lists the commands in the project's own flows, and in the definitions that active runs started with.
func Commands(c *ops.Call) (commands []settings.Command, err error) {
	_, own, err := flowFiles(c)
	if err != nil {
		return nil, err
	}
	add := func(d *flow.Definition) {
		for _, command := range d.Commands() {
			if !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if definition, err := flow.Parse(own[name]); err == nil {
			add(definition)
		}
	}
	err = c.EachOpenPlan(func(p *state.Plan) error {
		tasks, err := p.ActiveFlows()
		for _, task := range tasks {
			r := &Run{Subject: checks.Subject{Call: c}, Ref: ops.TaskRef{Plan: p.ID, Task: task}}
			if r.loadStarted(p) == nil {
				add(r.Definition)
			}
		}
		return err
	})
	return commands, err
}
