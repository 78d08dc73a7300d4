package board_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// All tests share one browser and its one tab, since each window costs a second.
var (
	browser      context.Context
	closeBrowser = func() {}
)

func startBrowser(t *testing.T) {
	// The last that is found wins. The headless shell is the same engine without a browser's own windows, and costs less.
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium", "chromium-headless-shell"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		t.Skip("neither chromium-headless-shell nor chromium is on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.StartTimeout(2*time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); free() }
	require.NoError(t, chromedp.Do(ctx))
	browser = ctx
}

// tab is a page under test. The test fails if it throws, breaks its policy, or asks for anything outside its own URL.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, url, hash string) tab {
	t.Helper()
	if browser == nil {
		startBrowser(t)
	}
	// The URL of a board that can write comes with its token.
	url, token, _ := strings.Cut(url, "#")
	hash = strings.Trim(token+"&"+hash, "&")
	ctx, cancel := context.WithCancel(browser)
	var mu sync.Mutex
	var faults []string
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source != "network" && e.Entry.Level == "error" {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if to := e.Request.URL; to != url && !strings.HasPrefix(to, url+"api/") && !strings.HasPrefix(to, "data:") {
				faults = append(faults, "asked for "+to)
			}
		}
	}))
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, chromedp.Do(browser, chromedp.Navigate("about:blank")))
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, faults)
	})
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1100, 640), chromedp.Navigate(url+"#"+hash))
	p.until(`document.querySelector('main')`)
	return p
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
}

// press sends a key's text with the key going down, as a keyboard does, so that a page can keep it from being typed.
func (p tab) press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event)
			require.NoError(p.t, err)
		}
	}
}

// eval returns the value of some JavaScript as JSON, or what it threw.
func (p tab) eval(script string) string {
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](fmt.Sprintf("JSON.stringify((%s) ?? null)", script)))
	if err != nil {
		return err.Error()
	}
	return value
}

// becomes waits until some JavaScript has a value.
func (p tab) becomes(script string, want any) {
	p.t.Helper()
	text, err := json.Marshal(want)
	require.NoError(p.t, err)
	require.EventuallyWithT(p.t, func(c *assert.CollectT) { assert.JSONEq(c, string(text), p.eval(script), script) }, patience, 20*time.Millisecond)
}

func (p tab) until(condition string) {
	p.t.Helper()
	p.becomes("!!("+condition+")", true)
}

func all(selector string) string { return fmt.Sprintf("[...document.querySelectorAll(%q)]", selector) }
func one(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// shows waits until the elements that match a selector have exactly these texts.
func (p tab) shows(selector string, texts ...string) {
	p.t.Helper()
	p.becomes(all(selector)+".map(e => e.textContent)", append([]string{}, texts...))
}

// hasTasks waits until the elements that match a selector are exactly these tasks.
func (p tab) hasTasks(selector string, ids ...string) {
	p.t.Helper()
	p.becomes(all(selector)+".map(e => e.dataset.task)", append([]string{}, ids...))
}

// click clicks the middle of an element with the mouse.
func (p tab) click(selector string) {
	p.t.Helper()
	x, y := p.middle(selector)
	p.do(chromedp.MouseClickXY(x, y))
}

func (p tab) middle(selector string) (x, y float64) {
	p.t.Helper()
	p.until(one(selector))
	var box struct{ X, Y, Width, Height float64 }
	script := fmt.Sprintf("(e => (e.scrollIntoView({block: 'nearest', inline: 'nearest'}), e.getBoundingClientRect()))(%s)", one(selector))
	require.NoError(p.t, json.Unmarshal([]byte(p.eval(script)), &box))
	return box.X + box.Width/2, box.Y + box.Height/2
}

func (p tab) visit(hash string) { p.eval(fmt.Sprintf("location.hash = %q", hash)) }

// focusIsOn waits until the element that has the focus matches a selector.
func (p tab) focusIsOn(selector string) {
	p.t.Helper()
	p.until(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

// says waits until the first element that matches a selector contains a text.
func (p tab) says(selector, text string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		assert.Contains(c, p.eval(one(selector)+".textContent"), text, selector)
	}, patience, 20*time.Millisecond)
}

// screenshot saves the page as NAME.png in the directory that LODESTAR_SCREENSHOTS names, if it is set.
func (p tab) screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("LODESTAR_SCREENSHOTS")
	if dir == "" {
		return
	}
	shot, err := chromedp.Call(p.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o600))
}

// fitsPhone checks that nothing is wider than a phone, and that whatever can be pressed is large enough for a finger.
func (p tab) fitsPhone() {
	p.t.Helper()
	p.becomes(all("html, header, main, .side")+".filter(e => e.scrollWidth > 380).map(e => e.tagName)", []string{})
	const pressed = "button, select, input, summary, a:not(svg a, .markdown a)"
	const small = "e => e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44"
	p.becomes(all(pressed)+".filter("+small+").map(e => e.outerHTML)", []string{})
}
