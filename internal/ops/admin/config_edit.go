package admin

import (
	"cmp"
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
		return res, ops.Refuse(ops.Usage, "config edit needs a terminal or an editor in GIT_EDITOR, VISUAL or EDITOR: use config set or config import")
	}
	draft, err := os.CreateTemp("", "lodestar-settings-*.yaml")
	if err != nil {
		return res, err
	}
	_, err = draft.WriteString("# Only what differs from the defaults; lodestar config get shows everything.\n" + before)
	err = cmp.Or(err, draft.Close(), c.Env.Edit(c.Ctx, draft.Name()))
	if err != nil {
		_ = os.Remove(draft.Name())
		return res, ops.Refuse(ops.InvalidInput, "the editor failed, and the settings are unchanged: %v", err)
	}
	edited, err := c.Env.ReadInput(draft.Name(), ops.MaxTextBytes)
	if err != nil {
		return res, err
	}
	var shown, next settings.Settings
	err = cmp.Or(strictyaml.Merge([]byte(before), &shown), strictyaml.Merge(edited, &next))
	if err == nil {
		// A command that was only shown in the editor was not supplied by this edit.
		supplied := slices.DeleteFunc(next.Commands(), func(command settings.Command) bool {
			return slices.ContainsFunc(shown.Commands(), func(old settings.Command) bool { return old.Run == command.Run })
		})
		err = storeSettings(c, supplied, func(s *settings.Settings) error {
			if now, err := ops.SettingsYAML(s); err != nil || now != before {
				return cmp.Or(err, errors.New("the settings changed while they were being edited"))
			}
			*s = next
			return nil
		})
	}
	if err != nil {
		return res, ops.Refuse(ops.InvalidInput, "%v; the edit is kept in %s", err, draft.Name())
	}
	_ = os.Remove(draft.Name())
	return setting(c, "")
}
