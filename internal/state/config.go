package state

import (
	"context"

	"lodestar/internal/settings"
	"lodestar/internal/state/record"
)

const configFile = "config.yaml"

// Settings returns the effective project settings, or ErrNotInitialized.
func (s *Store) Settings() (*settings.Settings, error) {
	if s.settings != nil {
		return s.settings, nil
	}
	stored, err := s.StoredSettings()
	if err != nil {
		return nil, err
	}
	s.settings = new(stored.Effective())
	return s.settings, nil
}

// Refresh forgets the settings read so far. An operation calls it after waiting.
func (s *Store) Refresh() { s.settings = nil }

// StoredSettings returns only the settings that were set, or ErrNotInitialized.
func (s *Store) StoredSettings() (settings.Settings, error) {
	var stored settings.Settings
	t, err := s.view(ConfigRef)
	if err != nil {
		return stored, err
	}
	if t.Commit() == "" {
		return stored, ErrNotInitialized
	}
	_, err = t.decode(configFile, &stored)
	return stored, err
}

// UpdateSettings changes the stored settings, which initialises the repository if need be. fn must be safe to repeat.
func (s *Store) UpdateSettings(ctx context.Context, e Event, fn func(*settings.Settings) error) error {
	defer s.Refresh()
	return s.update(ctx, ConfigRef, func(t *tree) (err error) {
		var stored settings.Settings
		var rec record.Record
		if t.Commit() != "" {
			rec, err = t.decode(configFile, &stored)
			if err != nil {
				return err
			}
		}
		if err := fn(&stored); err != nil {
			return err
		}
		t.Describe(e)
		return t.encode(configFile, &rec, &stored)
	})
}
