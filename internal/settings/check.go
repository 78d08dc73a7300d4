package settings

import (
	"errors"
	"time"
)

// Severity says what a failed check stops.
type Severity string

// Choices lists the values.
func (Severity) Choices() []string {
	return []string{"blocking", "required", "advisory", "informational"}
}

// Moment says when a check applies.
type Moment string

// Choices lists the values.
func (Moment) Choices() []string { return []string{"done", "verify", "merge"} }

// Check is a command that work has to pass.
type Check struct {
	Name     string        `yaml:"name"`
	Run      string        `yaml:"run,omitempty"`
	Severity Severity      `yaml:"severity,omitempty"`
	At       []Moment      `yaml:"at,omitempty"`
	Timeout  time.Duration `yaml:"timeout,omitempty"`
}

// Validate says what the check lacks.
func (c *Check) Validate() error {
	if c.Name == "" || c.Run == "" {
		return errors.New("a check needs a name and a command to run")
	}
	return nil
}
