package tasks

import (
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/term"
	"lodestar/plan"
)

// TaskGraphRequest asks for the dependency graph.
type TaskGraphRequest struct {
	Plan   string `json:"plan,omitempty" jsonschema:"the plan; by default the current worktree's, else every open one"`
	Format string `json:"format,omitempty" jsonschema:"json (the default), dot or mermaid"`
}

// GraphNode is a task in the graph.
type GraphNode struct {
	ID     string      `json:"id"`
	Plan   string      `json:"plan"`
	Title  string      `json:"title"`
	Status plan.Status `json:"status"`
	Parent string      `json:"parent,omitempty"`
}

// GraphEdge says that To depends on From.
type GraphEdge struct {
	Plan string `json:"plan"`
	From string `json:"from"`
	To   string `json:"to"`
}

// TaskGraphResult is the dependency graph. A parent link is not an edge.
type TaskGraphResult struct {
	Nodes []GraphNode `json:"nodes"`
	Edges []GraphEdge `json:"edges"`
	// Text is the graph in the dot or mermaid language, if one was asked for.
	Text string `json:"text,omitempty"`
}

// TaskGraph gives the dependency graph.
var TaskGraph = ops.Op[TaskGraphRequest, TaskGraphResult]{Info: ops.Info{
	Name: "task.graph", Effect: ops.Reads, Summary: "Print the dependency graph",
	Explain: `An edge runs from a task to one that depends on it. In dot and mermaid, a dotted line runs from a child to its parent.`,
}, Func: runTaskGraph}

func runTaskGraph(c *ops.Call, req TaskGraphRequest) (res TaskGraphResult, err error) {
	format, err := ops.OneOf("format", req.Format, "json", "dot", "mermaid")
	if err != nil {
		return res, err
	}
	if _, err := c.Open(); err != nil {
		return res, err
	}
	res = TaskGraphResult{Nodes: []GraphNode{}, Edges: []GraphEdge{}}
	err = c.EachInScope(req.Plan, func(p *state.Plan) error {
		for _, n := range p.Nodes() {
			res.Nodes = append(res.Nodes, GraphNode{n.ID, p.ID, n.Title, p.Status(n), n.Parent})
			for _, dep := range n.DependsOn {
				res.Edges = append(res.Edges, GraphEdge{p.ID, dep, n.ID})
			}
		}
		return nil
	})
	switch format {
	case "dot":
		res.Text = res.draw(dotSyntax())
	case "mermaid":
		res.Text = res.draw(mermaidSyntax())
	}
	return res, err
}

// graphSyntax is how one language writes a graph.
type graphSyntax struct {
	open, close, node, edge, part string
	escape                        *strings.Replacer
}

func dotSyntax() graphSyntax {
	return graphSyntax{
		open:   "digraph tasks {\n  rankdir=LR;\n  node [shape=box];\n",
		close:  "}\n",
		node:   "  %s [label=\"%s\\n%s\\n(%s)\"];\n",
		edge:   "  %s -> %s;\n",
		part:   "  %s -> %s [style=dotted];\n",
		escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;"),
	}
}

func mermaidSyntax() graphSyntax {
	return graphSyntax{
		open: "flowchart LR\n",
		node: "  %s[\"%s<br>%s<br>(%s)\"]\n",
		edge: "  %s --> %s\n",
		part: "  %s -.-> %s\n",
		escape: strings.NewReplacer(
			"#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;"),
	}
}

// draw numbers the nodes, since an id could be a keyword of the language.
func (g *TaskGraphResult) draw(syntax graphSyntax) string {
	var b strings.Builder
	b.WriteString(syntax.open)
	names := make(map[ops.TaskRef]string, len(g.Nodes))
	for i, n := range g.Nodes {
		name := fmt.Sprintf("n%d", i+1)
		names[ops.TaskRef{Plan: n.Plan, Task: n.ID}] = name
		label := n.ID
		if g.Nodes[0].Plan != g.Nodes[len(g.Nodes)-1].Plan {
			label = n.Plan + "/" + n.ID
		}
		fmt.Fprintf(&b, syntax.node, name, label, syntax.escape.Replace(term.Line(n.Title)), n.Status)
	}
	link := func(pattern, planID, from, to string) {
		fromName := names[ops.TaskRef{Plan: planID, Task: from}]
		toName := names[ops.TaskRef{Plan: planID, Task: to}]
		if fromName != "" && toName != "" {
			fmt.Fprintf(&b, pattern, fromName, toName)
		}
	}
	for _, e := range g.Edges {
		link(syntax.edge, e.Plan, e.From, e.To)
	}
	for _, n := range g.Nodes {
		link(syntax.part, n.Plan, n.ID, n.Parent)
	}
	return b.String() + syntax.close
}
