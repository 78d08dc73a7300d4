package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABatchGetsOneAnswerForEachCall(t *testing.T) {
	t.Parallel()
	s := startRaw(t, t.TempDir())
	const notice = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9}}`
	ping := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"ping"}` }
	send := func(members ...string) { s.send("[" + strings.Join(members, ",") + "]") }
	answered := func() (ids []string) {
		var answers []struct{ ID json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(s.line()), &answers))
		for _, answer := range answers {
			ids = append(ids, string(answer.ID))
		}
		return ids
	}

	send(notice, notice)
	send(notice, ping("1"), notice, ping(`"1"`))
	assert.ElementsMatch(t, []string{"1", `"1"`}, answered())
	send(ping("1"), ping("1"), "7", "[]", `{"jsonrpc":"2.0","id":2,"method":"unknown"}`)
	assert.ElementsMatch(t, []string{"1", "2", "null", "null", "null"}, answered())
	send(ping("3"), notice)
	require.NoError(t, s.in.Close())
	assert.Equal(t, []string{"3"}, answered())
}
