package phrase

import (
	"strconv"
	"strings"
)

// ShellLine joins words so that a POSIX shell splits them again.
func ShellLine(words ...string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:=@+,"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, safe) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Quoted shows a command so that nothing in it is hidden: with escapes if it has any character that does not print.
func Quoted(command string) string {
	if strings.ContainsFunc(command, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(command)
	}
	return command
}
