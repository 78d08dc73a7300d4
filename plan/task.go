package plan

import (
	"time"

	"lodestar/lease"
)

// Status says how far a task has come.
type Status string

// The statuses. Claimed is only ever derived. Blocked is stored for a task that is held, and derived for one that
// waits for others.
const (
	Todo      Status = "todo"
	Ready     Status = "ready"
	Claimed   Status = "claimed"
	Blocked   Status = "blocked"
	Done      Status = "done"
	Verified  Status = "verified"
	Cancelled Status = "cancelled"
)

// Statuses lists every status in the order of work.
func Statuses() []Status { return []Status{Todo, Ready, Claimed, Blocked, Done, Verified, Cancelled} }

// Closed reports whether nothing more will happen to a task in this status.
func (s Status) Closed() bool { return s == Verified || s == Cancelled }

// DefaultPriority is the priority of a task that states none. Lower goes first.
const DefaultPriority = 100

// RoleLabel starts a label that names the kind of worker that a task asks for.
const RoleLabel = "role:"

// Task is one unit of work: what a plan document calls a step.
type Task struct {
	// ID passes CheckID, and is unique in its plan whatever the letter case. UID tells apart two tasks that different
	// clones gave one ID.
	ID  string `yaml:"id"`
	UID string `yaml:"uid"`
	// SourceID is the id in the imported file, where that was not a valid id.
	SourceID string `yaml:"source_id,omitempty"`
	Title    string `yaml:"title"`
	// Origin names the file that defines the task; it is empty if none does.
	Origin string `yaml:"origin,omitempty"`
	// Order is the position in the plan, from 1. A lower Priority goes first.
	Order    int `yaml:"order"`
	Priority int `yaml:"priority"`
	// Parent and DependsOn name tasks of the same plan. A task inherits its parent's dependencies, and a parent waits
	// for its children.
	Parent string `yaml:"parent,omitempty"`
	// StaysOpen keeps a parent from closing with its children.
	StaysOpen bool     `yaml:"stays_open,omitempty"`
	DependsOn []string `yaml:"depends_on,omitempty"`
	Labels    []string `yaml:"labels,omitempty"`
	// Locks are globs of the paths that the task means to change.
	Locks []string `yaml:"locks,omitempty"`

	Progress  Progress   `yaml:"progress"`
	Savepoint *Savepoint `yaml:"savepoint,omitempty"`
	Checklist Checklist  `yaml:"checklist,omitempty"`

	// Acceptance is for whoever verifies the task.
	Acceptance    []string `yaml:"acceptance,omitempty"`
	CommitMessage string   `yaml:"commit_message,omitempty"`
	References    string   `yaml:"references,omitempty"`
	Artifacts     string   `yaml:"artifacts,omitempty"`
	Rollback      string   `yaml:"rollback,omitempty"`
	Description   string   `yaml:"description,omitempty"`

	// Line and DependsLine place the task and its dependencies in the file that it was just read from.
	Line        int `yaml:"-"`
	DependsLine int `yaml:"-"`
	// Anchored is set if that file gives the id as an anchor or an id, so that it does not follow from a number or a
	// position.
	Anchored bool `yaml:"-"`
}

// Progress is a task's status with its lease and its code. It changes as one unit.
type Progress struct {
	Status Status `yaml:"status"`
	// Reason says why the task was held, rejected, reopened or cancelled.
	Reason string `yaml:"reason,omitempty"`
	// Epoch rises when finished work is taken back, so that the decision outranks a stale clone's "done".
	Epoch      int `yaml:"epoch,omitempty"`
	lease.Slot `yaml:",inline"`

	// Start is where the code stood when the task was last claimed.
	Start    *Start `yaml:"start,omitempty"`
	Done     *Stamp `yaml:"done,omitempty"`
	Verified *Stamp `yaml:"verified,omitempty"`
	// Review says that no supervisor or worker may verify the task. It ends when the task is verified.
	Review bool `yaml:"review,omitempty"`
	// Commit is the code commit recorded when the task was done.
	Commit string `yaml:"commit,omitempty"`
	// UnchangedAt repeats Commit if the task changed no code. It is no flag, because an earlier release that does the
	// task again keeps this field, and must not pass it on to the new commit.
	UnchangedAt string `yaml:"unchanged_at,omitempty"`
	// FromTarget is the newest commit of the plan's target that the work includes, where that is not the plan's base.
	FromTarget string `yaml:"from_target,omitempty"`
	// Allowed lists the paths that were let through with --allow.
	Allowed []string `yaml:"allowed,omitempty"`
	// Branch is the task's own branch; Former are those of earlier holders.
	Branch string   `yaml:"branch,omitempty"`
	Former []string `yaml:"former,omitempty"`
	// Target is set for a backlog task with a branch of its own, which lands there and not on a plan's branch.
	Target *Target `yaml:"target,omitempty"`
	// Move is the landing in progress or made, and Landed the commit of the plan's branch that holds the work.
	Move   *Move  `yaml:"move,omitempty"`
	Landed string `yaml:"landed,omitempty"`
	// Overruled lists the solutions that lost to another clone's, and Contested names a branch that two holders used.
	Overruled []Solution `yaml:"overruled,omitempty"`
	Contested string     `yaml:"contested,omitempty"`
}

// Unlanded reports whether the task has a branch of its own whose work has not reached the plan's branch.
func (p *Progress) Unlanded() bool { return p.Branch != "" && p.Landed == "" }

// Unchanged reports whether the task changed no code. Commit then only says where its branch stood.
func (p *Progress) Unchanged() bool { return p.Commit != "" && p.UnchangedAt == p.Commit }

// SetUnchanged records whether the task changed no code, once Commit is set.
func (p *Progress) SetUnchanged(unchanged bool) {
	p.UnchangedAt = ""
	if unchanged {
		p.UnchangedAt = p.Commit
	}
}

// WorkCommit returns the commit of the task's work, or "" if it changed nothing.
func (p *Progress) WorkCommit() string {
	if p.Unchanged() {
		return ""
	}
	return p.Commit
}

// LandingCommit returns the commit that landing the task made, or "". After a landing that changed nothing, Landed is
// a commit that something else made.
func (p *Progress) LandingCommit() string {
	if p.Move != nil && p.Move.New == p.Move.Old {
		return ""
	}
	return p.Landed
}

// Landing reports whether a landing has begun and is not recorded as finished.
func (p *Progress) Landing() bool { return p.Move != nil && p.Landed == "" }

// Start names the branch that a holder works on, with its tip and the target branch's tip at the claim.
type Start struct {
	Branch string `yaml:"branch"`
	Tip    string `yaml:"tip,omitempty"`
	Target string `yaml:"target,omitempty"`
}

// Target names the branch that a backlog task is merged into, with its tip and the time when the task's branch began.
type Target struct {
	Branch string    `yaml:"branch"`
	Base   string    `yaml:"base"`
	Since  time.Time `yaml:"since"`
}

// Stamp says who did something, and when.
type Stamp struct {
	By string    `yaml:"by,omitempty"`
	At time.Time `yaml:"at"`
}

// Savepoint is what a holder leaves for whoever continues.
type Savepoint struct {
	Summary    string `yaml:"summary"`
	NextAction string `yaml:"next_action,omitempty"`
	Stamp      `yaml:",inline"`
}

// Move is the recorded intent to move a branch from Old to New, which holds the work up to Source.
type Move struct {
	// Op identifies the run of the operation that recorded it.
	Op     string `yaml:"op"`
	Old    string `yaml:"old"`
	New    string `yaml:"new"`
	Source string `yaml:"source"`
	// Pushed says that the branch which moves is the remote's.
	Pushed bool `yaml:"pushed,omitempty"`
}
