package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// object is a JSON object on the wire.
type object = map[string]any

// encode returns the JSON form of a value that the stand-in built, which always has one.
func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// sendJSON answers with one document.
func sendJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, encode(value)) // A program that went away needs no answer.
}

// sendEvent writes one server-sent event. Its name may be empty.
func sendEvent(w http.ResponseWriter, name string, value any) {
	w.Header().Set("Content-Type", "text/event-stream")
	text := "data: " + encode(value) + "\n\n"
	if name != "" {
		text = "event: " + name + "\n" + text
	}
	_, _ = fmt.Fprint(w, text) // A program that went away needs no answer.
}
