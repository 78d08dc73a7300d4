package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"lodestar/internal/hosts"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
)

const (
	// hookTime bounds all of a hook's work, which its host waits for. hookInputTime bounds the wait for its input.
	hookTime, hookInputTime = 5 * time.Second, time.Second
	// hookBytes stays under the 10,000 characters that Claude Code takes from a hook.
	hookBytes = 9000
)

// HookRequest names the moment at which a host calls.
type HookRequest struct {
	Event string `json:"event,omitempty" cli:"arg" jsonschema:"session-start or post-tool-use"`
}

// HookResult is what a hook did.
type HookResult struct {
	// Context is text for the model, and Renewed lists the tasks whose leases were extended.
	Context string   `json:"context"`
	Renewed []string `json:"renewed"`
}

// Hook serves an agent program's hooks.
var Hook = ops.Op[HookRequest, HookResult]{Info: ops.Info{
	Name: "hook", Effect: ops.Writes, Summary: "Remind an agent of its task, from its program's hook",
	Explain: `"lodestar setup claude" installs it. It reads the hook's JSON on standard input, and always exits 0.
session-start prints the instructions of each task that the session's agent holds. post-tool-use prints nothing, and extends a lease once it is half spent.`,
}, Func: runHook}

// hook is one call from a host.
type hook struct {
	*ops.Call
	session  state.Session
	sessions map[string]state.Session
}

// runHook turns every failure into a warning, since a host may take a hook's failure as a veto.
func runHook(outer *ops.Call, req HookRequest) (HookResult, error) {
	res := HookResult{Renewed: []string{}}
	event := hosts.Event(req.Event)
	if event != hosts.SessionStart && event != hosts.PostToolUse {
		outer.Warn("event %q is not %s or %s", req.Event, hosts.SessionStart, hosts.PostToolUse)
		return res, nil
	}
	ctx, cancel := context.WithTimeout(outer.Ctx, hookTime)
	defer cancel()
	in := readHookInput(outer.Env.Stdin)
	env := outer.Env
	env.Dir = cmp.Or(env.Dir, in.Dir)
	// A call of its own keeps the reminders that follow other operations out of the reply.
	h := hook{Call: ops.NewCall(ctx, env, outer.OpName)}
	defer h.Close()
	if err := h.run(event, in, &res); err != nil && !ops.HasCode(err, ops.NotARepository, ops.NotInitialized) {
		outer.Warn("%v", err)
	}
	return res, nil
}

// readHookInput gives the zero value for input that is missing, late or malformed.
func readHookInput(stdin io.Reader) hosts.HookInput {
	const mostBytes = 64 << 20
	read := make(chan hosts.HookInput, 1)
	go func() {
		var in hosts.HookInput
		if stdin != nil {
			_ = json.NewDecoder(io.LimitReader(stdin, mostBytes)).Decode(&in)
		}
		read <- in
	}()
	select {
	case in := <-read:
		return in
	case <-time.After(hookInputTime):
		return hosts.HookInput{}
	}
}

func (h *hook) run(event hosts.Event, in hosts.HookInput, res *HookResult) error {
	if _, err := h.Open(); err != nil {
		return err
	}
	h.session = state.Session{ID: in.Session, SubAgent: in.SubAgent, WorkTree: h.State.Git.WorkTree()}
	h.sessions = h.State.Sessions()
	for _, name := range in.ActedAs() {
		agent := h.lookUp(cmp.Or(name, h.Env.Agent))
		if agent == nil || in.Session == "" || h.sessions[agent.ID] == h.session {
			continue
		}
		h.sessions[agent.ID] = h.session
		if err := h.State.SetSession(agent.ID, h.session); err != nil {
			return err
		}
	}
	agents, guessed := h.acting()
	if event == hosts.SessionStart {
		var err error
		res.Context, err = h.restore(agents, guessed)
		return err
	}
	for _, id := range agents {
		if err := h.keepAlive(id, guessed, res); err != nil {
			return err
		}
	}
	return nil
}

// lookUp returns the agent that a command would act as, given this name or none, or nil.
func (h *hook) lookUp(name string) *state.Agent {
	env := h.Env
	env.Agent = name
	as := ops.NewCall(h.Ctx, env, h.OpName)
	as.State = h.State
	_ = as.Identify() // a hook has nobody to tell that a name is unknown
	return as.Actor
}

// acting returns the ids of the agents for which this conversation works. A sub-agent also works for the main
// conversation, which makes no calls while it waits. The reverse does not hold: a sub-agent's lease ends with it.
func (h *hook) acting() (ids []string, guessed bool) {
	for id, s := range h.sessions {
		if s.ID == h.session.ID && (s.SubAgent == "" || s.SubAgent == h.session.SubAgent) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	if h.Env.Agent == "" && len(ids) > 0 {
		return ids, false
	}
	agent := h.lookUp(h.Env.Agent)
	if agent == nil {
		return ids, false
	}
	// The only agent that joined in this worktree is not this session's if it was seen in another.
	if _, elsewhere := h.sessions[agent.ID]; elsewhere && h.Env.Agent == "" {
		return nil, false
	}
	return lists.Unique(append(ids, agent.ID)), h.Env.Agent == ""
}

// as returns the environment for an operation by one agent.
func (h *hook) as(id string) ops.Env {
	return ops.Env{Dir: h.Env.Dir, Git: h.State.Git, Agent: id, Upkeep: h.Env.Upkeep}
}

// eachLease visits the leases of some agents, those that ran out included.
func (h *hook) eachLease(agents []string, fn func(claim ops.Claim, live, halfSpent bool)) error {
	if len(agents) == 0 {
		return nil
	}
	return h.EachOpenPlan(func(p *state.Plan) error {
		for _, held := range p.Leases() {
			// A process that was given its lease must not adopt the one that replaced it.
			givenAnother := h.Env.Lease != "" && h.Env.Lease != held.Lease.ID
			replaced := givenAnother && h.Env.Agent != "" && h.isEnvAgent(held.Lease.Agent)
			if slices.Contains(agents, held.Lease.Agent) && !replaced {
				fn(h.ClaimView(p, held), held.Lease.Live(p.Now()), held.Lease.HalfSpent(p.Now()))
			}
		}
		return nil
	})
}

func (h *hook) isEnvAgent(id string) bool {
	agent := h.lookUp(h.Env.Agent)
	return agent != nil && agent.ID == id
}

func (h *hook) keepAlive(id string, guessed bool, res *HookResult) error {
	// A heartbeat leaves its time even when it fails, so a remote that is down does not delay every tool call.
	const retryAfter = 30 * time.Second
	config, err := h.Open()
	if err != nil {
		return err
	}
	if config.Sync.Mode == settings.Shared {
		sinceHeartbeat := h.State.Now().Sub(h.State.Activity(id).At).Abs()
		if sinceHeartbeat < retryAfter {
			return nil
		}
	}
	var due []ops.Claim
	err = h.eachLease([]string{id}, func(claim ops.Claim, live, halfSpent bool) {
		// A guess is not enough to take back a task that others may already claim.
		if halfSpent && (live || !guessed) {
			due = append(due, claim)
		}
	})
	for _, claim := range due {
		reply := AgentHeartbeat.Do(h.Ctx, h.as(id), AgentHeartbeatRequest{Lease: claim.LeaseID})
		switch {
		case reply.Error != nil:
			err = reply.Error
		case reply.Data.Extended:
			res.Renewed = append(res.Renewed, claim.Ref())
		}
	}
	return err
}

// restore returns the briefs of the agents' tasks, or without agents, what others were doing in this worktree.
func (h *hook) restore(agents []string, guessed bool) (string, error) {
	if len(agents) == 0 {
		return h.leftHere()
	}
	var claims []ops.Claim
	if err := h.eachLease(agents, func(claim ops.Claim, _, _ bool) { claims = append(claims, claim) }); err != nil {
		return "", err
	}
	var heads, briefs strings.Builder
	for _, claim := range claims {
		who := "This session works as Lodestar agent " + claim.Agent + ", which"
		if guessed {
			who = "Lodestar agent " + claim.Agent + ", the only one that joined in this worktree,"
		}
		fmt.Fprintf(&heads, "%s holds %s under lease %s. Its whole brief: %s\n", who, claim.Ref(), claim.LeaseID,
			h.Command("agent.brief", "--task", claim.Ref(), "--agent", claim.AgentID).Cmd)
		if briefs.Len() < hookBytes {
			request := AgentBriefRequest{Task: claim.Ref(), Budget: new(0)}
			if reply := AgentBrief.Do(h.Ctx, h.as(claim.AgentID), request); reply.OK {
				briefs.WriteString("\n" + restoredBrief(reply.Data))
			}
		}
	}
	return fitHook(heads.String() + briefs.String()), nil
}

// restoredBrief repeats the standing rules at the start of a brief whose end, where they are, may be cut off.
func restoredBrief(res *AgentBriefResult) string {
	const roomForHeads = 1000
	if len(res.Brief) <= hookBytes-roomForHeads {
		return res.Brief
	}
	return res.Standing + res.Brief
}

// leftHere names the tasks of agents that worked in this worktree, without choosing among them.
func (h *hook) leftHere() (string, error) {
	agents, err := h.JoinedHere()
	if err != nil || h.Env.Agent != "" {
		return "", err
	}
	maps.DeleteFunc(h.sessions, func(_ string, s state.Session) bool { return s.WorkTree != h.session.WorkTree })
	var lines strings.Builder
	err = h.eachLease(slices.AppendSeq(agents, maps.Keys(h.sessions)), func(claim ops.Claim, _, _ bool) {
		join := h.Command("agent.join", "--name="+claim.Agent)
		read := h.Command("agent.brief", "--task", claim.Ref(), "--agent", claim.AgentID)
		title := phrase.OneLine(claim.Title)
		fmt.Fprintf(&lines, "- %s holds %s (%s): %s && %s\n", claim.Agent, claim.Ref(), title, join.Cmd, read.Cmd)
	})
	if lines.Len() == 0 {
		return "", err
	}
	const heading = "Lodestar agents that worked in this worktree hold tasks, and may still be running. " +
		"Resume one only if this session is to continue its work:\n"
	return fitHook(heading + lines.String()), err
}

func fitHook(text string) string {
	if len(text) > hookBytes {
		return strings.ToValidUTF8(text[:hookBytes], "") + "\n(cut)\n"
	}
	return text
}
