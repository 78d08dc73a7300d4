package permit

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// line is what rules need to know of a line for the shell.
type line struct {
	// spellings has the line, and every command anywhere in it in each form that a refusing rule may name.
	spellings []string
	// parts has each command as it is written and without its quotes. It is empty unless the line is plain: commands of
	// fixed words, joined by ; && || | or line ends. Only then do the words say all that the line does.
	parts [][]string
	// unsure is true if the line runs something that cannot be named without running it.
	unsure bool
}

func readLine(text string) line {
	l := line{spellings: []string{text}}
	parser := syntax.NewParser(syntax.Variant(syntax.LangPOSIX), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(text), "")
	// The parser skips carriage returns and zero bytes where a shell does not.
	isUnusualControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if err != nil || strings.ContainsFunc(text, isUnusualControl) {
		l.unsure = true
		return l
	}
	plain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil, *syntax.File, *syntax.BinaryCmd, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.Lit:
		case *syntax.Word:
			// Shells differ on $'…' and $[…], and so on where they end.
			source := text[n.Pos().Offset():n.End().Offset()]
			if slices.ContainsFunc(n.Parts[:len(n.Parts)-1], hasDollar) || strings.Contains(source, "$[") {
				plain, l.unsure = false, true
			}
		case *syntax.Stmt:
			plain = plain && !n.Background
		case *syntax.Redirect:
			plain = plain && harmless(n)
		case *syntax.CallExpr:
			l.addCommand(n, text)
		default:
			plain = false
		}
		return true
	})
	if !plain {
		l.parts = nil
	}
	return l
}

func hasDollar(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.HasSuffix(lit.Value, "$")
}

// harmless reports whether a redirection only joins or discards output.
func harmless(r *syntax.Redirect) bool {
	target := r.Word.Lit()
	return r.Op == syntax.DplOut && (target == "1" || target == "2") || r.Op == syntax.RdrOut && target == "/dev/null"
}

func (l *line) addCommand(call *syntax.CallExpr, text string) {
	if len(call.Args) == 0 {
		return
	}
	var written, words []string
	for i, arg := range call.Args {
		source := text[arg.Pos().Offset():arg.End().Offset()]
		word, fixed := unquote(arg.Parts)
		// A word with spaces keeps its quotes, so that it cannot pass for several.
		if !fixed || word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
			word = source
		}
		mayExpand := !fixed || word != "[" && strings.ContainsAny(word, "*?[{")
		if i == 0 && mayExpand {
			l.unsure = true
		}
		written = append(written, source)
		words = append(words, word)
	}
	forms := []string{strings.Join(written, " "), strings.Join(words, " ")}
	l.parts = append(l.parts, forms)
	l.spellings = append(l.spellings, forms...)
	// A program can be named by its path, and some run the command that their arguments give.
	wrappers := []string{"env", "command", "exec", "sudo", "doas", "nohup", "nice", "time", "timeout", "xargs", "find"}
	wraps := slices.Contains(wrappers, path.Base(words[0]))
	for i := 0; i < len(words) && (i == 0 || wraps); i++ {
		name := path.Base(words[i])
		l.spellings = append(l.spellings, strings.Join(append([]string{name}, words[i+1:]...), " "))
		isShell := slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, name)
		if name == "eval" || isShell && !runsFile(words[i+1:]) {
			l.unsure = true
		}
	}
}

// runsFile reports whether a shell's arguments name a script, and not code or the standard input.
func runsFile(args []string) bool { return len(args) > 0 && !strings.HasPrefix(args[0], "-") }

// unquote returns a word's value, if nothing in it is expanded.
func unquote(parts []syntax.WordPart) (word string, fixed bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			word += strings.NewReplacer(`\\`, `\`, `\`, "").Replace(p.Value)
		case *syntax.SglQuoted:
			word += p.Value
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return "", false
				}
				word += lit.Value
			}
		default:
			return "", false
		}
	}
	return word, true
}
