package model

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestClassify(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		want   Fault
	}{
		{429, `{"type":"error","error":{"type":"rate_limit_error","message":"x","details":{"error_code":"enforced_spend_limit_reached"}}}`, Unusable},
		{400, `{"type":"error","error":{"type":"invalid_request_error","message":"You have reached your specified workspace API usage limits."}}`, Unusable},
		{429, `{"error":{"type":"x","code":"organization_usage_limit_exceeded","message":"x"}}`, Unusable},
		{404, `{"error":"model 'x' not found"}`, Unusable},
		{429, `{"error":{"type":"tokens","code":"rate_limit_exceeded","message":"Request too large for m on tokens per min (TPM)"}}`, TooLong},
		{413, ``, TooLong},
		{404, `{"error":{"message":"No endpoints found that support tool use.","code":404}}`, NoTools},
		{400, `{"object":"error","message":"\"auto\" tool choice requires --enable-auto-tool-choice","code":400}`, NoTools},
		{429, `{"error":{"type":"rate_limit_error","code":"slow_down","message":"x"}}`, Busy},
		{200, `{"error":{"code":429,"message":"x"}}`, Busy},
		{200, `{"type":"error","error":{"type":"api_error","message":"x"}}`, Broken},
		{200, `{"type":"error","error":{"type":"invalid_request_error","message":"x"}}`, Rejected},
		{408, ``, Broken}, {409, ``, Broken}, {504, `[1]`, Broken}, {422, `null`, Rejected},
	} {
		assert.Equal(t, test.want, Classify(test.status, nil, []byte(test.body)).Fault, "%d %s", test.status, test.body)
	}
	assert.Equal(t, Rejected, Classify(500, http.Header{"X-Should-Retry": {"false"}}, nil).Fault)
	assert.Equal(t, Broken, Classify(400, http.Header{"X-Should-Retry": {"true"}}, nil).Fault)
}

func TestWait(t *testing.T) {
	wait := func(retries int, after string) time.Duration {
		return Classify(429, http.Header{"Retry-After": {after}}, nil).Wait(retries)
	}
	assert.Equal(t, 1500*time.Millisecond, wait(5, "1.5"))
	assert.InDelta(t, 60, wait(0, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)).Minutes(), 1)
	for retries, most := range map[int]float64{0: 0.5, 3: 4, 1000: 30} {
		assert.InDelta(t, most*7/8, wait(retries, "soon").Seconds(), most/8)
	}
}

func TestReadCalls(t *testing.T) {
	read := Call{Name: "read", Arguments: `{"path":"a"}`}
	const written = `{"name":"read","arguments":{"path":"a"}}`
	for text, want := range map[string]Message{
		"Calls go in <tool_call> tags.":                                                        {Text: "Calls go in <tool_call> tags."},
		"So.<tool_call>\n```json\n" + written + "\n```\n</tool_call>":                          {Text: "So.", Calls: []Call{read}},
		"<tool_call>" + written + "<tool_call> " + written:                                     {Calls: []Call{read, read}},
		`<tool_call>{"name":"read","arguments":"{\"path\":\"a\"}"}</tool_call>`:                {Calls: []Call{read}},
		"<tool_call>" + written + "</tool_call><tool_result>x</tool_result><tool_call>" + "{}": {Calls: []Call{read}},
		"<tool_call>\nread a\n</tool_call>":                                                    {Calls: []Call{{Arguments: "read a"}}},
	} {
		words, calls := readCalls(text)
		assert.Equal(t, want, Message{Text: words, Calls: calls}, text)
	}
}
