package ops

import (
	"slices"

	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// mentionMail tells the acting agent of what it has not read. It is a courtesy, so a failure only leaves it out.
func (c *Call) mentionMail() {
	if !c.ActorKnown {
		_ = c.Identify()
	}
	if c.Actor != nil && c.ActorStale {
		c.Actor, _ = c.State.Agent(c.Actor.ID)
	}
	if c.Actor == nil || !c.Actor.Left.IsZero() {
		return
	}
	if unread, _ := c.Actor.Unread(); len(unread) > 0 && c.Read.Agent == "" {
		c.Warn("%s; to read: %s", phrase.Count(len(unread), "unread message"), c.Command("msg.inbox", c.AsActor()...).Cmd)
	}
	refs, _, _ := c.State.CurrentPlanRefs()
	for _, ref := range refs {
		if ref.Tip != "" && c.State.HasThreads(ref) {
			_ = c.State.ViewPlanAt(ref.ID, ref.Tip, c.mentionPosts)
		}
	}
}

func (c *Call) mentionPosts(p *state.Plan) error {
	for _, claim := range c.LeasesIn(p) {
		thread := p.Thread(claim.TaskID)
		ids, err := thread.Since(nil)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return c.HasSeen(thread, id) })
		if len(ids) > 0 && c.Read != thread.Box {
			read := c.Command("msg.thread", c.AsActor(claim.Ref(), "--unread")...)
			c.Warn("%s in the thread of %s; to read: %s", phrase.Count(len(ids), "new message"), claim.TaskID, read.Cmd)
		}
	}
	return nil
}

// HasSeen reports whether the acting agent wrote a post or acknowledged it.
func (c *Call) HasSeen(thread *state.Mailbox, id string) bool {
	if c.Actor.Acked(thread.Box, id) {
		return true
	}
	header, _ := thread.Header(id) // one that cannot be read is reported to whoever reads it
	return header.From == c.Actor.ID
}
