package cli

// setupCommands lists the commands that configure agent programs.
func setupCommands() []command { return nil }
