package ops

import (
	"errors"

	"lodestar/internal/settings"
	"lodestar/internal/state"
)

// OpenOrAdopt opens the repository's state. A clone without any takes over its remote's, or that of a fork's parent,
// and returns that remote's name. If there is none either, the error is state.ErrNotInitialized.
func (c *Call) OpenOrAdopt() (adopted string, err error) {
	_, err = c.Open()
	if !errors.Is(err, state.ErrNotInitialized) {
		return "", err
	}
	adopted, err = c.AdoptRemote()
	if err != nil {
		return "", err
	}
	_, err = c.Open()
	if !errors.Is(err, state.ErrNotInitialized) {
		return adopted, err
	}
	adopted, err = c.adoptForkParent()
	if err != nil {
		return "", err
	}
	_, err = c.Open()
	return adopted, err
}

// Initialise gives an open repository its first state.
func (c *Call) Initialise() error {
	event := c.Named("init").Event("", "init")
	return c.State.UpdateSettings(c.Ctx, event, func(*settings.Settings) error { return nil })
}
