package watch

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/review"
	"lodestar/internal/term"
	"lodestar/plan"
)

// A pseudo-terminal skips frames, so only here is every size sure to be drawn.
func TestEveryScreenFitsEverySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a 漢\n\t\x1b\u0301"))).Draw(t, "text")
		task := ops.TaskSummary{ID: "a", Plan: "p", Title: text, Status: plan.Claimed, Holder: text, ExpiresAt: time.Now()}
		summary := report.PlanRevision{PlanSummary: ops.PlanSummary{ID: "p", Title: text, State: plan.Implementing}}
		o, n := report.Overview{Repository: text}, rapid.IntRange(0, 12).Draw(t, "entries")
		view := report.PlanView{PlanRevision: summary}
		for range n {
			o.Plans, o.Agents = append(o.Plans, summary), append(o.Agents, agents.Agent{Name: text, Role: text, Doing: text})
			o.Needs = append(o.Needs, ops.Need{Plan: "p", TaskID: "a", Reason: text, Cmd: text})
			view.Tasks = append(view.Tasks, report.TaskCard{TaskSummary: task, Items: 2})
		}
		var d report.TaskDetails
		d.TaskSummary, d.Checklist, d.Thread = task, []ops.Item{{ID: "i", Text: text}}, []messages.Message{{Text: text}}

		m := &model{theme: newTheme(false), drafts: map[subject]draft{}}
		m.Update(result[int, overview]{key: 1, value: indexOverview(o)})
		m.Update(result[version, planData]{key: version{subject: subject{plan: "p"}}, value: indexPlan(view)})
		m.Update(result[version, report.TaskDetails]{key: version{subject: subject{"p", "a"}}, value: d})
		if rapid.Bool().Draw(t, "diff") {
			m.showDiff(subject{"p", "a"}, &review.DiffResult{Patch: "@@ -0,0 +1 @@\n+" + text})
		}
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]rune("\r\r\t\x1bjkgGb ?/cptyasH")), 8, 8).Draw(t, "keys") {
			size := tea.WindowSizeMsg{Width: rapid.IntRange(0, 170).Draw(t, "width"), Height: rapid.IntRange(0, 40).Draw(t, "height")}
			m.Update(size)
			m.Update(tea.KeyPressMsg{Code: key})
			content := m.View().Content
			require.Equal(t, term.Clean(content), content)
			rows := strings.Split(content, "\n")
			require.Len(t, rows, max(1, size.Height))
			for _, row := range rows {
				require.LessOrEqual(t, term.Width(row), size.Width, row)
			}
		}
	})
}
