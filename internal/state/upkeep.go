package state

// UpkeepDue reports, cheaply, whether enough has piled up to be worth packing.
func (s *Store) UpkeepDue() bool { return s.Git.PackDue() }
