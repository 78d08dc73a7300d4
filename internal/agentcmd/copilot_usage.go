package agentcmd

import (
	"os"
	"path/filepath"
)

// copilotSpans is the file in a job's Scratch to which Copilot exports a span for each call of the model. Its events
// have no counts of tokens.
const copilotSpans = "copilot-spans.jsonl"

// exportsTelemetry reports whether the user sends Copilot's spans somewhere. It has only one exporter.
func exportsTelemetry() bool {
	return os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" || os.Getenv("COPILOT_OTEL_FILE_EXPORTER_PATH") != "" ||
		os.Getenv("COPILOT_OTEL_EXPORTER_TYPE") != ""
}

type copilotUsage struct{ spans growingFile }

// Unreported implements Meter. The span of a whole agent repeats the counts of its calls, and is left out.
func (u *copilotUsage) Unreported(scratch string) Usage {
	var spent Usage
	for _, line := range u.spans.newLines(filepath.Join(scratch, copilotSpans)) {
		var span struct {
			Type       string
			Attributes struct {
				Operation string `json:"gen_ai.operation.name"`
				Input     int64  `json:"gen_ai.usage.input_tokens"`
				Output    int64  `json:"gen_ai.usage.output_tokens"`
			}
		}
		if decode(line, &span) && span.Type == "span" && span.Attributes.Operation == "chat" {
			spent.add(Usage{InputTokens: span.Attributes.Input, OutputTokens: span.Attributes.Output})
		}
	}
	return spent
}
