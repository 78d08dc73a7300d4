package state

import "lodestar/gitstore"

// TaskVersion returns an id that changes whenever a task's record does. It does not read the record.
func (p *Plan) TaskVersion(id string) (gitstore.Hash, error) { return p.Hash(taskPath(id)) }
