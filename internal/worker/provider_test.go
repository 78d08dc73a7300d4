package worker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
	"lodestar/internal/worker/event"
)

func anthropicError(kind, message string) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q},"request_id":"req_1"}`, kind, message)
}

func openAIError(kind, code, message string) string {
	return fmt.Sprintf(`{"error":{"message":%q,"type":%q,"param":null,"code":%q}}`, message, kind, code)
}

func TestRefusalsThatPassAreRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		limited, overloaded := anthropicError("rate_limit_error", "Slow down"), turn{status: 529, body: anthropicError("overloaded_error", "Overloaded")}
		if protocol == openAI {
			limited = openAIError("requests", "rate_limit_exceeded", "Slow down")
			overloaded = turn{status: 503, body: openAIError("service_unavailable_error", "server_is_overloaded", "Overloaded")}
		}
		var retried time.Time
		s := serve(t, protocol,
			overloaded,
			turn{status: 502, headers: map[string]string{"Retry-After-Ms": "5"}, body: "<html>Bad Gateway</html>"},
			turn{status: 429, headers: map[string]string{"Retry-After": "1"}, body: limited},
			turn{text: "Through.", before: func() { retried = time.Now() }},
		)
		w := s.work(gittest.Repo(t), "Go")
		assert.Equal(t, "Through.", w.finishes())
		retries := w.all(event.Retry)
		require.Len(t, retries, 3)
		assert.Contains(t, retries[0].Text, ": Overloaded; retry 1 of 8")
		assert.Equal(t, "the provider answered 502: <html>Bad Gateway</html>; retry 2 of 8 in 5ms", retries[1].Text)
		assert.Equal(t, "the provider answered 429: Slow down; retry 3 of 8 in 1s", retries[2].Text)
		assert.Len(t, s.seen(), 4)
		assert.False(t, retried.Before(retries[2].Until))
	})
}

func TestABrokenStreamIsRetriedAndItsCallsAreNotRun(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		failure := map[string]string{anthropic: anthropicError("overloaded_error", "Overloaded"), openAI: openAIError("server_error", "", "Overloaded")}[protocol]
		var script []turn
		for _, how := range []string{"close", "reset", "garbage", failure} {
			broken := use("write", object{"path": "half", "content": "x"})
			broken.text, broken.breaks = "Half a thought", how
			script = append(script, broken, use("glob", object{"pattern": "*"}))
		}
		s := serve(t, protocol, append(script, turn{text: "Whole."})...)
		dir := gittest.Repo(t)
		w := s.work(dir, "Go")
		assert.Equal(t, "Whole.", w.finishes())
		retries := w.all(event.Retry)
		require.Len(t, retries, 4)
		for i, want := range []string{"ended too soon", "unexpected EOF", "stream broke", "broke off its reply: Overloaded"} {
			assert.Contains(t, retries[i].Text, want)
		}
		assert.Equal(t, result{text: "README"}, s.last().results[3])
		assert.NotContains(t, s.last().raw, "Half a thought")

		s = serve(t, protocol, turn{text: "Hm", breaks: "stall"})
		assert.Contains(t, s.work(dir, "--stall=300ms", "--retries=0", "Go").ends(1, event.Failed), "sent nothing for 300ms")
	})
}

func TestWhatCannotSucceedIsNotRetried(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	elsewhere := serve(t, anthropic)
	for want, test := range map[string]struct {
		protocol string
		turn     turn
		status   int
		outcome  event.Outcome
	}{
		"Incorrect API key provided: [key withheld]": {openAI, turn{status: 401, body: openAIError("invalid_request_error", "invalid_api_key", "Incorrect API key provided: "+key)}, 2, event.Unusable},
		"You exceeded your current quota":            {openAI, turn{status: 429, body: openAIError("insufficient_quota", "credit_balance_exhausted", "You exceeded your current quota")}, 2, event.Unusable},
		"Pay first":                                  {anthropic, turn{breaks: anthropicError("billing_error", "Pay first")}, 2, event.Unusable},
		"307":                                        {anthropic, turn{status: 307, headers: map[string]string{"Location": elsewhere.URL}}, 2, event.Unusable},
		"Bad field":                                  {anthropic, turn{status: 400, body: anthropicError("invalid_request_error", "Bad field")}, 1, event.Failed},
		"it asks to wait for 1h0m0s":                 {anthropic, turn{status: 429, headers: map[string]string{"Retry-After": "3600"}}, 75, event.Limited},
	} {
		s := serve(t, test.protocol, test.turn, turn{text: "Never."})
		assert.Contains(t, s.work(dir, "Go").ends(test.status, test.outcome), want)
		assert.Len(t, s.seen(), 1, want)
	}
	assert.Empty(t, elsewhere.seen())
	assertKeyNotStored(t, dir)

	elsewhere.Close()
	assert.Contains(t, elsewhere.work(dir, "--retries=1", "Go").ends(1, event.Failed), "cannot reach 127.0.0.1")
}

func TestAReplyThatIsCutOffIsNeitherRunNorAnAnswer(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := serve(t, protocol,
			turn{calls: []call{{"status", ""}, {"write", `{"path":"big","content":"The beginn`}}, cut: true},
			turn{text: "To begin wi", cut: true},
			turn{text: "Short."},
		)
		assert.Equal(t, "Short.", s.work(gittest.Repo(t), "Go").finishes())
		assertResults(t, s.last().results, `"initialized":false`, "!was not run")
		assert.Contains(t, s.last().said[2], "was cut off")
	})
}

func TestAnEmptyReplyIsAskedAboutOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := serve(t, protocol, read("README"), turn{}, write("new"), turn{}, turn{}, turn{text: "Never."})
		w := s.work(gittest.Repo(t), "Go")
		assert.Empty(t, w.finishes())
		assertResults(t, s.last().results, "hello", "Wrote")
		assert.Equal(t, 2, strings.Count(s.last().raw, "Your reply was empty"))
		assert.Equal(t, "the model ended without an answer", w.all(event.Warning)[0].Text)
	})
}

func TestTheWaysOfCompatibleServers(t *testing.T) {
	t.Parallel()
	delta := func(fields string) string { return `{"choices":[{"index":0,"delta":{` + fields + `}}]}` }
	finish := func(reason string) string {
		return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
	}
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	s := serve(t, openAI,
		turn{chunks: []string{delta(`"content":"Half an ans"`), finish("insufficient_system_resource")}},
		turn{chunks: []string{
			delta(`"reasoning_content":"Look "`), delta(`"reasoning_content":"first."`), delta(`"reasoning_content":null`),
			// Two calls take turns, and a third has the index of the first.
			delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"path\":"},` + signature + `},{"index":1,"id":"b","function":{"name":"glob"}}]`),
			delta(`"tool_calls":[{"index":1,"function":{"arguments":"{\"pattern\":\"*\"}"}},{"index":0,"function":{"arguments":"\"README\"}"}}]`),
			delta(`"tool_calls":[{"index":0,"id":"c","function":{"name":"grep","arguments":"{\"pattern\":\"ell\"}"}}]`),
			finish("stop"),
			`{"choices":[],"usage":{"prompt_tokens":111,"completion_tokens":0,"prompt_tokens_details":{"cached_tokens":10,"cache_write_tokens":100}}}`,
		}},
		turn{text: "Whole."},
	)
	dir := gittest.Repo(t)
	w := s.work(dir, "--price=1,0,2,3", "--max-turns=1", "Go")
	w.ends(4, event.TurnLimit)
	assert.Contains(t, w.all(event.Retry)[0].Text, "insufficient_system_resource")
	assert.InDelta(t, 321e-6, w.all(event.Spent)[0].Usage.CostUSD, 1e-9)

	// A start that fails does not hide the conversation before it.
	s.work(dir, "--deny=shel", "Other").ends(2, event.Unusable)
	assert.Equal(t, "Whole.", s.work(dir, "--resume").finishes())
	assertResults(t, s.last().results, "1\thello", "README", "README:1:hello")
	assert.Contains(t, s.last().raw, `"reasoning_content":"Look first."`)
	assert.Equal(t, 1, strings.Count(s.last().raw, signature))
}

func TestTextFallback(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	s := serve(t, openAI,
		turn{status: 400, body: `{"error":{"message":"small:1b does not support tools","type":"api_error","param":null,"code":null}}`},
		turn{text: "Looking.\n<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"README\"}}\n</tool_call>\n<tool_call>\n{oops}\n</tool_call>"},
		turn{text: `<tool_call>{"name":"write","arguments":{"path":"tag","content":"</tool_call>"}}</tool_call>`},
		turn{text: "1 < 2, as written."},
	)
	w := s.work(dir, "Go")
	assert.Equal(t, "1 < 2, as written.", w.finishes())
	assert.Equal(t, "</tool_call>", content(t, dir, "tag"))
	last := s.last()
	assert.Empty(t, last.tools)
	assert.Empty(t, last.results)
	assert.Contains(t, last.system, "\nedit: Replace a piece")
	assert.Regexp(t, `(?s)error="false">\n1\thello.*error="true">\nthe call is not a JSON object`, last.said[2])
	var streamed string
	for _, e := range w.all(event.TextDelta) {
		streamed += e.Text
	}
	assert.Equal(t, "Looking.\n1 < 2, as written.", streamed)

	s = serve(t, anthropic, turn{text: "At once."})
	s.work(dir, "--tool-calls=text", "Go").finishes()
	assert.Empty(t, s.last().tools)
}

func TestLimitsCountTheWholeConversation(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	look := use("glob", object{"pattern": "*"})
	s := serve(t, openAI, look, look, look, look, turn{text: "Done."}, turn{text: "Free?", uncounted: true})
	gittest.Write(t, dir, ".git/lodestar/worker.yaml", "\uFEFFmodel: dear\r\nmax_turns: 2\r\nprices:\r\n  dear: 1000,0\r\n") // a dollar a turn

	assert.Contains(t, s.work(dir, "Go").ends(4, event.TurnLimit), "limit of 2 turns")
	assert.Len(t, s.seen(), 2)
	assert.Contains(t, s.work(dir, "--resume", "--max-turns=0", "--max-cost=2.5").ends(4, event.CostLimit), "has cost $3,")
	assert.Len(t, s.seen(), 3)
	assert.Contains(t, s.work(dir, "--resume", "--max-turns=0", "--budget=0.5").ends(4, event.CostLimit), "has spent $1,")
	assert.Contains(t, s.work(dir, "--resume", "--model=other", "--max-cost=9").ends(2, event.Unusable), "needs the price of other")
	assert.Equal(t, "Done.", s.work(dir, "--resume", "--max-turns=0").finishes())
	assert.Len(t, s.last().results, 4)
	assert.Contains(t, s.work(dir, "--resume").ends(2, event.Unusable), "no unfinished conversation")
	assert.Contains(t, s.work(dir, "--resume", "--max-cost=9", "Anew").ends(2, event.Unusable), "does not say how many tokens")
	assert.Equal(t, []string{"Anew"}, s.last().said)
}

func TestAConversationThatDoesNotFitIsShortened(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		dir := gittest.Repo(t)
		gittest.Write(t, dir, "old", strings.Repeat("old\n", 500))
		gittest.Write(t, dir, "new", strings.Repeat("new\n", 400))
		full := turn{status: 400, body: map[string]string{
			anthropic: anthropicError("invalid_request_error", "prompt is too long: 200001 tokens > 200000 maximum"),
			openAI:    openAIError("invalid_request_error", "context_length_exceeded", "Too many tokens."),
		}[protocol]}
		s := serve(t, protocol, use("read", object{"path": "old"}), use("read", object{"path": "new"}), full, full, full)
		assert.Contains(t, s.work(dir, "Go").ends(4, event.ContextFull), "does not fit the model's context")
		assertResults(t, s.seen()[3].results, "moved to attachment", "400\tnew")
		assertResults(t, s.seen()[4].results, "moved to attachment", "moved to attachment")
	})
}

func TestThinkingIsLeftOutOnceWhatCameBeforeItHasChanged(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	gittest.Write(t, dir, "big", strings.Repeat("big\n", 500))
	thinks := func(thought, path string) turn { return turn{thinking: thought, calls: read(path).calls} }
	full := turn{status: 400, body: anthropicError("invalid_request_error", "prompt is too long")}
	stale := turn{status: 400, body: anthropicError("invalid_request_error", "Invalid `signature` in `thinking` block")}
	s := serve(t, anthropic, thinks("Thought 1", "big"), thinks("Thought 2", "README"), full, thinks("Thought 3", "README"), stale, stale, turn{text: "Done."})
	assert.Contains(t, s.work(dir, "Go").ends(1, event.Failed), "Invalid `signature`")
	assert.Equal(t, "Done.", s.work(dir, "--resume").finishes())
	var thoughts []int
	for _, req := range s.seen() {
		thoughts = append(thoughts, strings.Count(req.raw, "Thought "))
	}
	assert.Equal(t, []int{0, 1, 2, 0, 1, 0, 0}, thoughts)
}

func TestAModelThatRefusesToolsWithReasoning(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	refused := turn{status: 400, body: openAIError("invalid_request_error", "", "Function tools with reasoning_effort are not supported")}
	s := serve(t, openAI, refused, read("README"), turn{text: "Done."})
	assert.Equal(t, "Done.", s.work(dir, "Go").finishes())
	assert.NotContains(t, s.seen()[0].raw, "reasoning_effort")
	assert.Contains(t, s.last().raw, `"reasoning_effort":"none"`)
	assertResults(t, s.last().results, "hello")

	always := turn{status: 400, body: openAIError("invalid_request_error", "", "'reasoning_effort' does not support 'none'")}
	s = serve(t, openAI, refused, always, turn{text: "In text."})
	assert.Equal(t, "In text.", s.work(dir, "Go").finishes())
	assert.NotContains(t, s.last().raw, "reasoning_effort")
	assert.Empty(t, s.last().tools)
}
