//go:build linux

package hosts

import (
	"testing"

	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/standin"
)

type gemini struct{}

func (gemini) program() string { return "@google/gemini-cli/bundle/gemini.js" }

func (gemini) protocol() standin.Protocol { return standin.Gemini{} }

// configure also turns off the program's own retries, which take minutes.
func (gemini) configure(t *testing.T, home, url string) []string {
	gittest.Write(t, home, ".gemini/settings.json", `{
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
		"model": {"name": "gemini-2.5-pro"},
		"privacy": {"usageStatisticsEnabled": false},
		"telemetry": {"enabled": false}
	}`)
	return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey}
}

func (gemini) notOffered() map[string]string {
	return map[string]string{"Budget": "it prints its usage only when it ends"}
}
