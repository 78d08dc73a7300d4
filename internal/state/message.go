package state

import (
	"time"

	"lodestar/gitstore"
	"lodestar/internal/randid"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

const (
	inboxDir   = "inbox"
	textsDir   = "texts"
	ackedDir   = "acked"
	seenDir    = "seen"
	threadsDir = "threads"
)

// Message is a direct message, or a post in a task's thread.
type Message struct {
	ID   string `yaml:"id"`
	From string `yaml:"from,omitempty"`
	// To is "agent:<id>" or "task:<plan>/<task>".
	To      string    `yaml:"to"`
	ReplyTo string    `yaml:"reply_to,omitempty"`
	Created time.Time `yaml:"created"`
	Text    string    `yaml:"-"`
}

// Box names an agent's inbox or a task's thread.
type Box struct{ Agent, Plan, Task string }

// Ref returns the ref that holds the box.
func (b Box) Ref() string {
	if b.Agent != "" {
		return AgentPrefix + b.Agent
	}
	return PlanPrefix + b.Plan
}

func (b Box) String() string {
	if b.Agent != "" {
		return "agent:" + b.Agent
	}
	return "task:" + b.Plan + "/" + b.Task
}

func (b Box) dir() string {
	if b.Agent != "" {
		return inboxDir
	}
	return sharded(threadsDir, b.Task)
}

func (b Box) paths(id string) (header, text string) {
	if b.Agent != "" {
		return sharded(inboxDir, id) + ".yaml", sharded(textsDir, id) + ".txt"
	}
	return b.dir() + "/" + id + ".yaml", b.dir() + "/" + id + ".txt"
}

// Post stores a message in a box of this tree, and gives it its id, address and time.
func (t *tree) Post(box Box, m *Message) error {
	m.ID = "m" + randid.Timed(time.Now())
	m.To = box.String()
	m.Created = t.now
	header, text := box.paths(m.ID)
	t.tx.Put(text, []byte(m.Text))
	return t.encode(header, &record.Record{}, m)
}

// Mailbox is a box at one commit.
type Mailbox struct {
	Box
	tree *tree
}

// OpenBox returns a box as it was at a commit of its ref. The empty commit gives an empty box.
func (s *Store) OpenBox(box Box, commit gitstore.Hash) (*Mailbox, error) {
	t, err := s.open(box.Ref(), commit)
	return &Mailbox{box, t}, err
}

// CurrentBox returns a box as it is now.
func (s *Store) CurrentBox(box Box) (*Mailbox, error) {
	t, err := s.view(box.Ref())
	return &Mailbox{box, t}, err
}

// Thread returns a task's thread.
func (p *Plan) Thread(task string) *Mailbox { return &Mailbox{Box{Plan: p.ID, Task: task}, p.tree} }

// Commit returns the commit at which the box is read.
func (m *Mailbox) Commit() gitstore.Hash { return m.tree.Commit() }

// Since returns the ids of the messages that an earlier state of the box lacks, oldest first. Nil stands for an
// empty one.
func (m *Mailbox) Since(earlier *Mailbox) ([]string, error) {
	if earlier == nil {
		return m.tree.records(m.dir())
	}
	return m.tree.added(earlier.tree, m.dir(), m.dir())
}

// Has reports whether the box holds a message.
func (m *Mailbox) Has(id string) bool {
	header, _ := m.paths(id)
	return plan.CheckID(id) == nil && m.tree.has(header)
}

// Header returns a message without its text.
func (m *Mailbox) Header(id string) (message Message, err error) {
	header, _ := m.paths(id)
	_, err = m.tree.decode(header, &message)
	return message, err
}

// Message returns a message with its text.
func (m *Mailbox) Message(id string) (Message, error) {
	message, err := m.Header(id)
	if err != nil {
		return message, err
	}
	_, path := m.paths(id)
	text, err := m.tree.read(path)
	message.Text = string(text)
	return message, err
}

// Unread returns the ids of the agent's direct messages that it has not acknowledged, oldest first.
func (a *Agent) Unread() ([]string, error) { return a.added(a.tree, ackedDir, inboxDir) }

func ackPath(box Box, id string) string {
	if box.Agent != "" {
		return sharded(ackedDir, id) + ".yaml"
	}
	return seenDir + "/" + box.Plan + "/" + box.Task + "/" + id
}

// Acked reports whether the agent has acknowledged a message.
func (a *Agent) Acked(box Box, id string) bool { return a.has(ackPath(box, id)) }

// Ack acknowledges a message in the agent's inbox, or a post.
func (a *Agent) Ack(box Box, id string) error {
	if box.Agent == "" {
		a.tx.Put(ackPath(box, id), nil)
		return nil
	}
	// A copy of the header makes a shard of the inbox that is all read equal to that of acked, so Unread skips it.
	header, _ := box.paths(id)
	content, err := a.read(header)
	if err != nil {
		return err
	}
	a.tx.Put(ackPath(box, id), content)
	return nil
}

// HasThreads reports whether anything was ever posted in a plan. It costs less than viewing the plan.
func (s *Store) HasThreads(ref PlanRef) bool {
	snapshot, err := s.Git.At(ref.Tip)
	return err == nil && (&tree{Snapshot: snapshot}).has(threadsDir)
}
