package admin

import (
	"errors"
	"os"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/internal/strictyaml"
)

// ConfigEdit opens the settings in an editor.
var ConfigEdit = ops.Op[struct{}, ConfigResult]{Info: ops.Info{
	Name: "config.edit", Effect: ops.Writes, Summary: "Edit the settings in git's editor",
	Explain: `It is for people. Agents use "config set" or "config import".`,
}, Func: runConfigEdit}

func runConfigEdit(c *ops.Call, _ struct{}) (res ConfigResult, err error) {
	before, err := c.SettingsText()
	if err != nil {
		return res, err
	}
	if c.Env.Edit == nil {
		return res, ops.Refuse(ops.Usage, "config edit needs a terminal or an editor in GIT_EDITOR, VISUAL or EDITOR: "+
			"use config set or config import")
	}
	draft, err := os.CreateTemp("", "lodestar-settings-*.yaml")
	if err != nil {
		return res, err
	}
	if err := editDraft(c, draft, before); err != nil {
		_ = os.Remove(draft.Name())
		return res, ops.Refuse(ops.InvalidInput, "the editor failed, and the settings are unchanged: %v", err)
	}
	edited, err := c.ReadText(draft.Name())
	if err != nil {
		return res, err
	}
	if err := storeEdit(c, before, edited); err != nil {
		return res, ops.Refuse(ops.InvalidInput, "%v; the edit is kept in %s", err, draft.Name())
	}
	_ = os.Remove(draft.Name())
	return setting(c, "")
}

// editDraft writes the settings to the draft, closes it, and opens it in the editor.
func editDraft(c *ops.Call, draft *os.File, text string) error {
	const heading = "# Only what differs from the defaults; lodestar config get shows everything.\n"
	_, writeErr := draft.WriteString(heading + text)
	closeErr := draft.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}
	return c.Env.Edit(c.Ctx, draft.Name())
}

// storeEdit replaces the settings with the edited ones, unless they are no longer what the editor was given.
func storeEdit(c *ops.Call, before string, edited []byte) error {
	var shown, next settings.Settings
	if err := strictyaml.Merge([]byte(before), &shown); err != nil {
		return err
	}
	if err := strictyaml.Merge(edited, &next); err != nil {
		return err
	}
	// A command that was only shown in the editor was not supplied by this edit.
	supplied := slices.DeleteFunc(next.Commands(), func(command settings.Command) bool {
		return slices.ContainsFunc(shown.Commands(), func(old settings.Command) bool { return old.Run == command.Run })
	})
	return storeSettings(c, supplied, func(s *settings.Settings) error {
		now, err := ops.SettingsYAML(s)
		if err != nil {
			return err
		}
		if now != before {
			return errors.New("the settings changed while they were being edited")
		}
		*s = next
		return nil
	})
}
