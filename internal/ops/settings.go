package ops

import (
	"strings"

	"lodestar/internal/settings"
	"lodestar/internal/state/record"
)

// SettingsText returns the stored settings as YAML.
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

// SettingsYAML returns settings as YAML, which is empty if none is set.
func SettingsYAML(s *settings.Settings) (string, error) {
	text, err := record.Marshal(s)
	return strings.TrimPrefix(string(text), "{}\n"), err
}
