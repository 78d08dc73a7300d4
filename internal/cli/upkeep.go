package cli

// upkeepCommands lists the commands that look after the store.
func upkeepCommands() []command { return nil }

// upkeep returns what starts packing in the background.
func upkeep() func(gitDir string) { return nil }
