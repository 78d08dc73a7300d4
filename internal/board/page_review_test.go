package board_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"lodestar/internal/ops/tasks"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

const shopPlan = `# Shop
## Steps
### Step 1: Add the cart total {#total}
### Step 2: Add the cart {#cart}
**Tasks:**
- [ ] One
- [ ] Two
- [ ] Three
- [ ] Four
- [ ] Five
- [ ] Keep it between visits
`

const totalDescription = "Sum the **prices** in `cart.js`.\n\n- Round once\n- See [the rules](https://example.com/tax)\n\n" +
	"[bad](javascript:ran=1) ![picture](https://example.com/a.png)"

// submit has ada write a file for a task in its worktree, and finish the task.
func (r repo) submit(task, file, text string) {
	r.t.Helper()
	claimed := apptest.Run[struct{ Worktree string }](r.t, r.dir, "task", "claim", task, "--worktree", "--agent", "ada")
	worktree := repo{r.t, filepath.Clean(claimed.Worktree)}
	gittest.Write(r.t, worktree.dir, file, text)
	worktree.finish(task, "ada", "--commit")
}

func (r repo) show(task string) tasks.TaskShowResult {
	r.t.Helper()
	return apptest.Run[tasks.TaskShowResult](r.t, r.dir, "task", "show", task)
}

// A person takes a plan from its first review to its merge, at each width.
func TestReviewInThePage(t *testing.T) {
	for name, width := range map[string]int64{"desktop": 1280, "phone": 380} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.start("shop", shopPlan)
			r.do("task", "update", "total", "--description", totalDescription)
			r.submit("total", "cart.js", "function total(items) {\n\treturn items.length; // <b>\n}\n")
			url, _ := r.serve("--write")
			p := open(t, url, "plan=shop&task=total")
			p.do(chromedp.EmulateViewport(width, 760))
			p.becomes("location.hash", "#plan=shop&task=total")
			seen := func(step string) {
				if name == "phone" {
					p.fitsPhone()
				}
				p.screenshot(name + "-" + step)
			}
			for _, job := range []func(repo, tab, func(string)){sendBack, findAndHold, answer, approveAndMerge} {
				job(r, p, seen)
			}
		})
	}
}

func sendBack(r repo, p tab, seen func(string)) {
	p.says(".detail h2", "Description")
	p.shows(".markdown :is(strong, code, li:first-child, a, img)", "prices", "cart.js", "Round once", "the rules")
	p.shows(".row.added code", "+function total(items) {", "+\treturn items.length; // <b>", "+}")
	seen("task")
	p.click("[aria-label='Comment on line 2 of cart.js']")
	p.press("Sum the")
	r.do("msg", "send", "--to", "task:shop/total", "--text", "Ready", "--agent", "ada")
	p.shows(".record .text", "Ready")
	p.press(" prices")
	p.becomes(one(".comment textarea")+".value", "Sum the prices")
	p.click("button.reject")
	p.click(".actions .primary")
	p.says(".refused", "reason")
	p.click(".actions textarea")
	p.press("It counts")
	seen("send-back")
	p.click(".actions .primary")
	p.shows(".outcome", "Sent back.")
	p.focusIsOn(".detail")
	p.until(one(".detail") + ".textContent.includes('cart.js:2 Sum the prices')")
	assert.Contains(r.t, r.show("total").Reason, "It counts")
}

func findAndHold(r repo, p tab, seen func(string)) {
	p.click(".close")
	p.click("#search")
	p.press("add the cart")
	p.shows(".result .title", "Add the cart", "Add the cart total")
	seen("search")
	p.press(kb.Enter)
	p.shows(".detail h1", "Add the cart")
	p.focusIsOn(".detail")
	p.click("button.hold")
	p.press("Not yet")
	p.click(".actions .primary")
	p.shows(".top .badge", "Held")
	assert.Equal(r.t, "Not yet", r.show("cart").Reason)
	p.click("button.release")
	p.shows(".top .badge", "Ready")
}

func answer(r repo, p tab, seen func(string)) {
	r.do("task", "claim", "cart", "--agent", "bob")
	r.do("task", "tick", "cart", r.show("cart").Checklist[5].ID, "--state", "in_progress", "--agent", "bob")
	p.shows(".now .item > div > .meta", "In progress")
	p.says(".checklist .item", "Keep it between visits")
	seen("checklist")
	p.visit("")
	p.shows(".holding .current", "Keep it between visits")
	seen("agents")

	r.do("task", "ask", "cart", "--text", "Where is it kept?", "--option", "A cookie", "--option", "The server", "--agent", "bob")
	p.click(".need a[data-opens=cart]")
	p.shows(".option", "A cookie", "The server")
	seen("question")
	p.click(".option + .option")
	p.shows(".record .text", "Where is it kept?\n(1) A cookie\n(2) The server", "The server", "Not yet")
	p.shows(".question, .top .badge", "Ready")
}

func approveAndMerge(r repo, p tab, seen func(string)) {
	r.do("task", "cancel", "cart", "--reason", "Later")
	r.submit("total", "cart.js", "const total = items => sum(items);\n")
	p.visit("plan=shop&task=total")
	p.shows(".row.added code", "+const total = items => sum(items);")
	p.until(one("button.approve"))
	p.eval("location.hash += '&at=' + app.plan.revision.slice(0, 7)")
	p.shows(".status, .actions, button.number", "Past")
	seen("past")
	p.click(".banner .button")
	p.click("button.approve")
	p.says(".outcome", "Approved.")

	p.visit("")
	p.shows(".need .kind", "Merge")
	p.click(".need a")
	p.click("button.merge")
	seen("merge")
	p.click(".actions .primary")
	p.shows(".head .badge", "Merged")
	p.shows(".file .path, .authors .meta", "ada", "cart.js")
	seen("merged")
	p.click(".authors a")
	p.shows(".detail .row.added code", "+const total = items => sum(items);")
	assert.Contains(r.t, gittest.Git(r.t, r.dir, "show", "main:cart.js"), "sum(items)")
}

func TestOnlyAWritableBoardHasControls(t *testing.T) {
	r := newRepo(t)
	r.start("shop", shopPlan)
	r.submit("total", "cart.js", "one\u202e\r\n")
	live, _ := r.serve()
	for name, url := range map[string]string{"live": live, "exported": r.export()} {
		t.Run(name, func(t *testing.T) {
			p := open(t, url, "plan=shop&task=total")
			p.shows(".row.added code", "+one<U+202E>")
			p.shows(".actions, textarea, button.number")
		})
	}

	// The token outlasts a reload. A wrong one shows why nothing comes, and the right one is taken without a reload.
	url, _ := r.serve("--write")
	p := open(t, url, "")
	p.do(chromedp.Reload())
	p.shows(".status", "Live")
	p.visit("token=wrong")
	p.says(".problem", "token")
	_, fragment, _ := strings.Cut(url, "#")
	p.visit(fragment)
	p.shows(".status, .problem", "Live")
}

func TestMergingABacklogTaskInThePage(t *testing.T) {
	r := newRepo(t)
	r.do("task", "create", "--id", "typo", "--title", "Mend a typo")
	r.submit("typo", "greeting.txt", "hello\n")
	url, _ := r.serve("--write")
	p := open(t, url, "plan=backlog&task=typo")
	p.until(one("button.approve"))
	p.shows(".actions .primary", "Merge…")
	p.click("button.approve")
	p.shows(".top .badge", "Verified")
	p.shows(".actions .primary", "Merge…")
	p.click("button.merge")
	p.says(".actions .form", "Merge typo into")
	p.click(".actions .primary")
	p.shows(".outcome p:first-child", "Merged.")
	p.shows("button.merge")
	p.click("button.again")
	p.shows(".row.added code", "+hello")
	assert.Equal(t, "hello", strings.TrimSpace(gittest.Git(t, r.dir, "show", "main:greeting.txt")))
}
