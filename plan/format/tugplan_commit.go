package format

import "strings"

// commitMessage takes a message out of its backticks or its fence, and returns it with the text that followed.
func commitMessage(text string) (message, remark string) {
	if unlisted, ok := withoutBullet(text); ok && strings.HasPrefix(unlisted, "`") {
		text = unlisted
	}
	rest := strings.TrimLeft(text, "`")
	ticks := text[:len(text)-len(rest)]
	if strings.HasPrefix(text, "~~~") {
		ticks, rest = "~~~", text[3:]
	}
	switch {
	case ticks == "":
		return withoutComments(text), ""
	case len(ticks) > 1:
		if info, body, fenced := strings.Cut(rest, "\n"); fenced && len(ticks) > 2 && !strings.Contains(info, ticks) {
			rest = body
		}
		message, remark, _ = strings.Cut(rest, ticks)
	default:
		message, remark = cutCodeSpan(rest)
	}
	return strings.TrimSpace(message), strings.TrimLeft(withoutComments(remark), ". ")
}

// cutCodeSpan splits text at the backtick that closes it. Writers nest code in a message although Markdown does not,
// so a backtick that starts a word opens an inner span.
func cutCodeSpan(text string) (inside, after string) {
	inner := false
	for i := range len(text) {
		switch {
		case text[i] != '`' || i > 0 && text[i-1] == '\\':
		case inner:
			inner = false
		case i > 0 && strings.IndexByte(" (/", text[i-1]) >= 0 && i+1 < len(text) && text[i+1] != ' ':
			inner = true
		default:
			return strings.ReplaceAll(strings.ReplaceAll(text[:i], "\\`", "`"), "\n", " "), text[i+1:]
		}
	}
	return text, ""
}
