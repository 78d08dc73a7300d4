// Package watch is the live view for a terminal. It draws what an Observer reads, calls operations for some keys, and
// holds no rules.
package watch

import (
	"context"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

// Run shows the repository, or the plan with this id, until the person quits or ctx ends. It restores the terminal.
// Keys call their operations in env.
func Run(
	ctx context.Context, observer *report.Observer, env ops.Env, planID string, in io.Reader, out io.Writer,
) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	changes, stop, err := follow(ctx, observer)
	if err != nil {
		return err
	}
	colour := os.Getenv("NO_COLOR") == ""
	m := &model{ctx: ctx, observer: observer, changes: changes, generation: 1, theme: newTheme(colour)}
	m.env, m.drafts = env, map[subject]draft{}
	defer m.reading.Lock()
	defer stop()
	if planID != "" {
		m.openPlan(planID)
	}
	program := tea.NewProgram(m, tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	interrupt() // an operation under way ends as its command does on Ctrl-C
	return err
}

// follow returns the observer's changes, and a function that ends them and waits until nothing reads for them.
func follow(ctx context.Context, observer *report.Observer) (changes <-chan struct{}, stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	changes, err = observer.Changes(ctx)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	return changes, func() {
		cancel()
		for open := true; open; {
			_, open = <-changes
		}
	}, nil
}

type screen int

const (
	overviewScreen screen = iota
	tasksScreen
	pageScreen
	diffScreen
)

// subject is a task, or with no task a plan itself.
type subject struct{ plan, task string }

func (s subject) String() string { return ops.FlowState{Plan: s.plan, TaskID: s.task}.Subject() }

type model struct {
	ctx      context.Context
	observer *report.Observer
	env      ops.Env
	changes  <-chan struct{}
	// reading is shared by the reads and operations under way, and taken for good at the end.
	reading sync.RWMutex
	// generation counts the changes, so that the overview knows when it is stale.
	generation int

	overview slot[int, overview]
	plan     slot[version, planData]
	details  slot[version, report.TaskDetails]

	theme         *theme
	width, height int
	screen        screen
	helping       bool
	// notice answers the last key, until the next.
	notice string

	home  home
	tasks taskList
	page  page
	diff  diffView

	// dialog is open, and submitted is the one whose text an operation is working on.
	dialog, submitted *dialog
	// acting names the operation under way. There is at most one.
	acting string
	drafts map[subject]draft
}

type (
	changed struct{}
	ticked  struct{}
)

func (m *model) Init() tea.Cmd {
	var askBackground tea.Cmd
	if m.theme.colour {
		askBackground = tea.RequestBackgroundColor
	}
	return tea.Batch(m.load(), m.awaitChange, m.tick(), askBackground)
}

func (m *model) awaitChange() tea.Msg {
	if _, open := <-m.changes; !open {
		return nil
	}
	return changed{}
}

// tick redraws the times. They are shown in minutes, except at the end of a lease.
func (m *model) tick() tea.Cmd {
	every := 10 * time.Second
	endsSoon := func(c report.ClaimProgress) bool { return time.Until(c.ExpiresAt) < time.Minute+every }
	if slices.ContainsFunc(m.overview.value.Claims, endsSoon) {
		every = time.Second
	}
	return tea.Tick(every, func(time.Time) tea.Msg { return ticked{} })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.theme.adaptTo(msg.Color, msg.IsDark())
	case tea.KeyPressMsg:
		m.notice = ""
		cmd = m.handleKey(msg)
	case tea.PasteMsg:
		if m.dialog != nil {
			m.dialog.text += tidy(strings.ReplaceAll(msg.Content, "\r", "\n"))
		} else if m.tasks.typing {
			m.setText(m.tasks.text + tidy(msg.Content))
		}
	case acted:
		m.showOutcome(msg)
	case changed:
		m.generation++
		cmd = m.awaitChange
	case ticked:
		if m.overview.err != nil {
			m.generation++
		}
		cmd = m.tick()
	case result[int, overview]:
		m.overview.take(msg)
		m.plan.retry()
		m.details.retry()
		m.home.follow(&m.overview.value)
	case result[version, planData]:
		m.plan.take(msg)
		m.tasks.refilter(m.planData(m.tasks.plan))
	case result[version, report.TaskDetails]:
		if !reflect.DeepEqual(msg.value, m.details.value) {
			m.page.body = nil
		}
		m.details.take(msg)
	}
	return m, tea.Batch(cmd, m.load())
}
