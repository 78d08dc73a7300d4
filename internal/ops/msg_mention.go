package ops

import (
	"slices"

	"lodestar/internal/state"
)

// mentionMail tells the acting agent of what it has not read. It is a courtesy, so a failure only leaves it out.
func (c *call) mentionMail() {
	if !c.actorKnown {
		_ = c.identify()
	}
	if c.actor != nil && c.actorStale {
		c.actor, _ = c.state.Agent(c.actor.ID)
	}
	if c.actor == nil || !c.actor.Left.IsZero() {
		return
	}
	if unread, _ := c.actor.Unread(); len(unread) > 0 && c.read.Agent == "" {
		c.warn("%s; to read: %s", Count(len(unread), "unread message"), c.cmd("msg.inbox", c.asActor()...).Cmd)
	}
	refs, _, _ := c.state.CurrentPlanRefs()
	for _, ref := range refs {
		if ref.Tip != "" && c.state.HasThreads(ref) {
			_ = c.state.ViewPlanAt(ref.ID, ref.Tip, c.mentionPosts)
		}
	}
}

func (c *call) mentionPosts(p *state.Plan) error {
	for _, claim := range c.heldIn(p) {
		thread := p.Thread(claim.TaskID)
		ids, err := thread.Since(nil)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return c.hasSeen(thread, id) })
		if len(ids) > 0 && c.read != thread.Box {
			c.warn("%s in the thread of %s; to read: %s", Count(len(ids), "new message"), claim.TaskID, c.cmd("msg.thread", c.asActor(claim.Ref(), "--unread")...).Cmd)
		}
	}
	return nil
}
