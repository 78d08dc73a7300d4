//go:build unix

package manual

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// standInModel speaks both providers' protocols. It calls one tool and then answers: the shell if it is told to tidy up,
// and otherwise write.
func standInModel(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	has := func(text string) bool { return strings.Contains(string(body), text) }
	tool, arguments := "write", `{"path":"work","content":"done"}`
	if has("Tidy up") {
		tool, arguments = "shell", `{"command":"rm work"}`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if r.URL.Path == "/v1/chat/completions" {
		delta := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"call_1","function":{"name":%q,"arguments":%q}}]}`, tool, arguments)
		if has(`"tool_call_id"`) {
			delta = `{"content":"Done."}`
		}
		_, _ = fmt.Fprintf(w, `data: {"choices":[{"delta":%s,"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", delta)
		return
	}
	block := fmt.Sprintf(`{"type":"tool_use","id":"toolu_1","name":%q,"input":%s}`, tool, arguments)
	if has(`"tool_use_id"`) {
		block = `{"type":"text","text":"Done."}`
	}
	for _, event := range [][2]string{
		{"message_start", `,"message":{"usage":{"input_tokens":10,"output_tokens":5}}`},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"message_stop", ""},
	} {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
	}
}
