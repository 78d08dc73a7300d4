package board_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"lodestar/internal/testutil/gittest"
)

// The live page and the exported one have to do the same.
func TestViews(t *testing.T) {
	r := halfDone(t)
	r.do("agent", "heartbeat", "--doing", "Checking the encoding", "--agent", "bob")
	r.do("msg", "send", "--to", "task:greeter/step-4", "--text", "Mind the BOM", "--agent", "ada")
	r.do("handoff", "put", "step-4", "--kind", "review", "--verdict", "revise", "--body", "Too formal", "--agent", "ada")
	r.do("task", "save", "step-4", "--summary", "Greeting written", "--next-action", "Check it", "--agent", "bob")
	gittest.Write(t, r.dir, "../checks.yaml", "checks: [{name: build, run: git version}]")
	r.do("config", "import", "../checks.yaml")
	r.do("check", "step-4", "--agent", "bob")
	r.do("flow", "start", "step-4", "--name", "implement", "--agent", "bob")
	r.do("plan", "create", "--id", "later", "--title", "Later")
	live, _ := r.serve()
	for name, url := range map[string]string{"live": live, "exported": r.export()} {
		t.Run(name, func(t *testing.T) {
			p := open(t, url, "")
			for _, check := range []func(tab){overview, graph, detail, filters, timeTravel, keyboard, narrow} {
				check(p)
			}
		})
	}
}

func overview(p tab) {
	p.shows(".plans h2", "Being implemented1", "Being planned1")
	p.shows(".plan .progress", "1 of 5 closed", "0 of 0 closed")
	p.shows(".need code", "lodestar task verify greeter/step-2")
	p.shows(".agent b, .holding .title, .doing", "bob", "Japanese", "Checking the encoding", "ada")
}

func graph(p tab) {
	p.click(".plan")
	p.shows(".node .note", "step-1 · verified", "step-2 · done", "step-3 · ready", "step-4 · bob · architect · 1/2", "step-5 · blocked")
	p.hasTasks(".node.critical", "step-3", "step-5")
	p.becomes("new Set("+all(".node .glyph")+".map(e => e.getAttribute('d'))).size", 5)
	p.until("(y => y[0] < y[1] && y[1] === y[2] && y[2] === y[3] && y[3] < y[4])(" + all(".node .body") + ".map(e => e.getBBox().y + e.getScreenCTM().f))")

	x, y := p.middle("[data-task=step-1] .body")
	p.do(chromedp.DragAndDropXY(x, y, x+60, y+40))
	p.until(fmt.Sprintf("(b => b.x + b.width / 2 > %f)(%s.getBoundingClientRect())", x+50, one("[data-task=step-1] .body")))
	p.shows(".detail")
}

func detail(p tab) {
	p.click("[data-task=step-4]")
	p.shows(".detail h2", "Savepoint", "Checklist1/2", "Changes", "Commit message", "Flow", "Verdicts1", "Handoffs1", "Thread1")
	p.focusIsOn(".detail")
	p.becomes(all(".item[data-state] .mark")+".map(e => e.ariaLabel)", []string{"Completed", "Open"})
	p.shows(".record .text", "Greeting written", "Check it", "Too formal", "Mind the BOM")
	p.shows(".detail .badge", "Claimed", "Running", "Passed", "Revise")
	p.click(".close")
	p.shows(".detail")

	// The focus returns to the link that opened the panel, although the panel took that link's place.
	p.eval(one(".holding") + ".focus()")
	p.press(kb.Enter)
	p.focusIsOn(".detail")
	p.press("w")
	p.until(one(".detail") + ".offsetWidth === innerWidth")
	p.press("w" + kb.Escape)
	p.focusIsOn(".holding:focus-visible")

	p.visit("plan=greeter&task=step-5")
	p.says(".detail .pill", "English")
	p.says(".detail dl", "French")
}

func filters(p tab) {
	p.visit("plan=greeter&view=columns")
	p.shows(".column h2", "Blocked1", "Ready1", "Claimed1", "Done1", "Verified1")
	p.click(".chip.critical")
	p.hasTasks(".card", "step-5", "step-3")
	p.click("#search")
	p.press("fren")
	p.hasTasks(".card", "step-3")
	p.becomes("location.hash", "#plan=greeter&view=columns&state=critical&q=fren")
	p.visit("plan=greeter&agent=bob")
	p.hasTasks(".node:not(.faded)", "step-4")
	p.visit("plan=greeter&agent=ada")
	p.hasTasks(".node:not(.faded)", "step-1", "step-2")
}

func timeTravel(p tab) {
	p.visit("plan=greeter&view=timeline&task=step-4")
	p.becomes(all(".lane:not(.axis)")+".map(l => [l.firstChild.textContent, ...[...l.querySelectorAll('.tenure title')].map(e => e.textContent.split(':')[0])])",
		[][]string{{"ada", "step-1", "step-2"}, {"bob", "step-4"}})
	p.eval(all(".commits .event") + ".find(e => e.textContent.includes('claim step-4')).click()")
	p.shows(".stood .meta", "Verified", "ada", "Ready", "bob", "Blocked")
	p.shows(".detail h2", "Checklist0/2", "Changes", "Commit message")
	p.shows(".status, .banner b", "Past", "Viewing the past")
	p.eval("location.hash = hashOf({...route, at: route.at.slice(0, 7), task: 'step-3'})")
	p.shows(".detail h1, .problem", "French")
	p.says(".commits [aria-current]", "claim step-4")
	p.click("[aria-label='Earlier commit']")
	p.press("1")
	p.hasTasks(".node.claimed", "step-2")
	p.eval(one("[type=range]") + ".focus()")
	p.press(kb.Home)
	p.shows(".head .badge", "Draft")
	p.press(kb.End)
	p.hasTasks(".node.claimed", "step-4")
	p.press(kb.Home)
	p.shows(".head .badge", "Draft")
	p.click(".banner .button")
	p.hasTasks(".node.claimed", "step-4")

	p.visit("plan=later&at=" + strings.Repeat("1", 40))
	p.click(".absent .button")
	p.shows(".head h1, .problem", "Later")
}

func keyboard(p tab) {
	p.press("o")
	p.until(one(".overview"))
	p.press("jj" + kb.Enter)
	p.until(one(".node"))
	p.press("j" + kb.ArrowDown + kb.ArrowRight)
	p.shows(".detail h1", "Japanese")
	p.press(kb.Escape + "2")
	p.until(one(".columns"))
	p.press("j" + kb.ArrowRight + kb.Enter)
	p.shows(".detail h1", "French")
	p.press(kb.Escape + "/engl" + kb.Enter)
	p.hasTasks(".card", "step-2")
	p.shows(".detail h1", "English")
	p.press("?")
	p.until(one("dialog[open]"))
	p.press(kb.Escape)
	p.until("!" + one("dialog[open]"))

	const background = "getComputedStyle(document.body).backgroundColor"
	before := p.eval(background)
	p.press("t")
	p.until("JSON.stringify(" + background + ") !== '" + before + "'")
}

func narrow(p tab) {
	p.do(chromedp.EmulateViewport(380, 700))
	for view, hash := range map[string]string{
		".overview": "", ".node": "plan=greeter", ".card": "plan=greeter&view=columns", ".lane": "plan=greeter&view=timeline", ".item": "plan=greeter&task=step-4",
		".authors": "plan=greeter&view=changes",
	} {
		p.visit(hash)
		p.until(one(view))
		p.fitsPhone()
		p.screenshot("phone-" + view[1:])
	}
}

func TestUpdatesKeepThePlace(t *testing.T) {
	r := halfDone(t)
	url, stop := r.serve()
	r.do("task", "update", "step-4", "--description", strings.Repeat("A line.\n\n", 100))
	p := open(t, url, "plan=greeter&view=columns&task=step-4")
	p.until(one(".detail .markdown"))
	p.eval(one("[data-task=step-3]") + ".focus(), " + one(".detail") + ".scrollTop = 300")

	r.do("task", "claim", "step-3", "--agent", "ada")
	p.hasTasks(".card.claimed", "step-3", "step-4")
	p.becomes("[document.activeElement.dataset.task, "+one(".detail")+".scrollTop]", []any{"step-3", 300})

	p.eval("getSelection().selectAllChildren(" + one(".detail h1") + ")")
	r.do("agent", "heartbeat", "--doing", "Saving", "--agent", "bob")
	p.until(one(".detail dl") + ".textContent.includes('Saving')")
	p.becomes("String(getSelection())", "Japanese")

	// A long thread shows its end.
	var thread []string
	for i := range 21 {
		thread = append(thread, fmt.Sprint("Note ", i))
		r.do("msg", "send", "--to", "task:greeter/step-4", "--text", thread[i], "--agent", "ada")
	}
	p.shows(".record .text", thread[1:]...)
	p.click(".detail .more")
	p.shows(".record .text", thread...)

	stop()
	p.shows(".status", "Offline")
	r.do("task", "create", "--plan", "greeter", "--id", "ascii", "--title", "Romaji", "--parent", "step-5")
	r.serve("--addr", strings.Trim(strings.TrimPrefix(url, "http:"), "/"))
	p.shows(".status", "Live")
	p.hasTasks(".card.blocked", "step-5", "ascii")
	p.press("1")
	p.until(all(".part-edge") + ".some(e => e.getTotalLength() > 0)")
}

func TestTextStaysText(t *testing.T) {
	const hostile = `</script><!--<script>window.ran=1</script><img src=x onerror=ran=1> [a](javascript:ran=1) {{script}} &amp; 日本語`
	r := newRepo(t)
	r.do("plan", "create", "--id", "odd", "--title", hostile)
	r.do("task", "create", "--plan", "odd", "--id", "constructor", "--title", hostile, "--description", hostile, "--accept", hostile)
	r.do("task", "update", "constructor", "--hold", hostile)
	r.do("msg", "send", "--to", "task:odd/constructor", "--text", hostile, "--agent", "ada")
	r.do("handoff", "put", "constructor", "--kind", "review", "--body", hostile, "--agent", "ada")
	r.do("agent", "heartbeat", "--doing", "\x1b\u202e"+hostile, "--agent", "ada")
	live, _ := r.serve()
	for name, url := range map[string]string{"live": live, "exported": r.export()} {
		t.Run(name, func(t *testing.T) {
			p := open(t, url, "")
			p.shows(".plan b.clamp, .doing, .need p", hostile, hostile, hostile)
			for view, mark := range map[string]string{"graph": ".node", "columns": ".card", "timeline": ".stood"} {
				p.visit("plan=odd&task=constructor&view=" + view)
				p.until(one(mark))
				p.shows("main h1, .record .text", hostile, hostile, hostile, hostile, hostile)
				p.shows(".detail section > .text", "• "+hostile)
				p.says(".markdown", "ran=1")
				assert.Equal(t, `[null,0,2]`, p.eval("[window.ran, "+all("img, a:not([href^='#'])")+".length, document.scripts.length]"))
			}
		})
	}
}

func TestCrossingsAreUndone(t *testing.T) {
	r := newRepo(t)
	r.start("cross", "## Cross\n### Step 1: A\n### Step 2: B\n### Step 3: C\n"+
		"### Step 4: D\nDepends on: #step-1, #step-3\n### Step 5: E\nDepends on: #step-2, #step-3\n")
	p := open(t, r.export(), "plan=cross")
	p.until("(x => x.length === 5 && (x[0] - x[2]) * (x[2] - x[1]) > 0 && (x[0] - x[1]) * (x[3] - x[4]) > 0)(" +
		all(".node") + ".map(e => e.getScreenCTM().e))")
}

func TestTenThousandTasks(t *testing.T) {
	var text strings.Builder
	text.WriteString("## Big\n")
	for i := 1; i <= 10_000; i++ {
		fmt.Fprintf(&text, "### Step %d: Part %d\n", i, i)
		if i > 100 {
			fmt.Fprintf(&text, "Depends on: #step-%d, #step-%d\n", i-100, (i-101)/100*100+1+i%100)
		}
	}
	r := newRepo(t)
	r.start("big", text.String())
	r.do("agent", "join", "--new", "--name", "worker-12", "--role", "implementer of the longest tasks")
	url, _ := r.serve()
	p := open(t, url, "plan=big")
	p.shows(".avatar", "a", "b", "w12")
	p.until(all(".agent b") + ".every(e => e.scrollWidth <= e.clientWidth)")
	const fewElements = "document.querySelectorAll('*').length < 2000"
	p.until(one(".node.ready") + " && " + fewElements)
	r.do("task", "claim", "step-1", "--agent", "ada")
	p.hasTasks(".node.claimed", "step-1")
	p.until(one(".head .bar .claimed") + ".getBBox().width > 3")
	p.press("/9999" + kb.Enter)
	p.hasTasks(".node:not(.faded)", "step-9999")
	p.shows(".detail h1", "Part 9999")
	p.press(kb.Escape + kb.Escape + "0")
	p.until(one(".block.blocked") + " && " + fewElements)
	p.press("2")
	p.shows(".column h2", "Blocked9,900", "Ready99", "Claimed1", "Verified0")
	p.until(fewElements)
	p.click(".column.ready .more")
	p.becomes(all(".card.ready")+".length", 99)
}
