package ops

import (
	"strings"

	"lodestar/internal/settings"
	"lodestar/internal/state/record"
)

func (c *Call) SettingsText() (string, error) {
	if _, err := c.Open(); err != nil {
		return "", err
	}
	stored, err := c.State.StoredSettings()
	if err != nil {
		return "", err
	}
	return SettingsYAML(&stored)
}

func SettingsYAML(s *settings.Settings) (string, error) {
	text, err := record.Marshal(s)
	return strings.TrimPrefix(string(text), "{}\n"), err
}
