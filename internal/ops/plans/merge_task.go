package plans

// Paragraph returns what the merge of a backlog task appends to its message, as a plan's does. It is "" if nothing was
// deferred.
func (s Shortfall) Paragraph() string { return describeDeferrals(s.Deferred) }
