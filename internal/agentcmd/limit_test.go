package agentcmd

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKindOfAHostsError(t *testing.T) {
	type kind struct{ unusable, limited, outage bool }
	for why, want := range map[string]kind{
		"Invalid API key · Please run /login":                             {unusable: true},
		"unexpected status 401: no":                                       {unusable: true},
		"Credit balance is too low":                                       {unusable: true},
		"Quota exceeded. Check your plan and billing details.":            {unusable: true},
		"Quota exceeded, check your plan and billing. Please retry in 9s": {limited: true},
		"exceeded retry limit, last status: 429":                          {limited: true},
		"API Error: 529 busy":                                             {outage: true},
		"stream disconnected before completion":                           {outage: true},
		"The prompt has 500 tokens too many":                              {},
	} {
		for _, got := range []Ending{(&outcome{failure: why}).End(0, ""), (&outcome{}).End(1, "starting\n"+why)} {
			assert.Equal(t, want, kind{got.Unusable, got.Limited, got.Outage}, why)
		}
		assert.Equal(t, Ending{Answer: why}, (&outcome{answer: why}).End(1, ""), "the model's words decide nothing")
	}
}
