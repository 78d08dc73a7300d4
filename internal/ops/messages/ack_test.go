package messages_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/testutil/opstest"
)

func TestAnAcknowledgementCoversOnlyWhatWasRead(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada", "bob")
	ada, bob := person.As("ada"), person.As("bob")
	opstest.Do(ada, &messages.MsgSend, messages.MsgSendRequest{To: "agent:bob", Text: "first"})
	read := opstest.Do(bob, &messages.MsgInbox, messages.MsgInboxRequest{})
	opstest.Do(ada, &messages.MsgSend, messages.MsgSendRequest{To: "agent:bob", Text: "second"})

	ack := messages.MsgAckRequest{Cursor: read.Cursor}
	opstest.Refused(ada, ops.CursorInvalid, &messages.MsgAck, ack)
	assert.Equal(t, 1, opstest.Do(bob, &messages.MsgAck, ack).Acknowledged)
	assert.Zero(t, opstest.Do(bob, &messages.MsgAck, ack).Acknowledged)

	left := opstest.Do(bob, &messages.MsgInbox, messages.MsgInboxRequest{}).Messages
	require.Len(t, left, 1)
	assert.Equal(t, "second", left[0].Text)
}
