package ops

// markSeen counts a write as a sign of life of the agent that made it.
func (c *Call) markSeen() {
	if c.State.Wrote && c.Actor != nil && c.Actor.Left.IsZero() {
		_ = c.State.MarkSeen(c.Actor.ID) // the write stands, and the time is only shown
	}
}
