package hosts

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/prompt/guide"
)

const (
	beginMark = "<!-- lodestar:begin"
	endMark   = "<!-- lodestar:end -->"
)

// section is the contract's place in a file. Its first line names the hosts that were set up, so that every clone
// knows who still needs a shared piece.
type section struct {
	start, end int
	hosts      []Host
}

// findSection returns nil if the text has no contract.
func findSection(text string) (found *section, err error) {
	at := 0
	for line := range strings.Lines(text) {
		switch mark := strings.TrimSpace(line); {
		case strings.HasPrefix(mark, beginMark) && found != nil:
			return nil, faultAt(text, at, "a second %q: delete one of the two sections", beginMark)
		case strings.HasPrefix(mark, beginMark):
			found = &section{start: at}
			names, _, _ := strings.Cut(strings.TrimSuffix(mark[len(beginMark):], "-->"), "(")
			for name := range strings.FieldsSeq(names) {
				found.hosts = append(found.hosts, Host(name))
			}
		case mark == endMark && (found == nil || found.end > 0):
			return nil, faultAt(text, at, "%q has no %q before it", endMark, beginMark)
		case mark == endMark:
			found.end = at + len(trimLineEnd(line))
		}
		at += len(line)
	}
	if found != nil && found.end == 0 {
		return nil, faultAt(text, found.start, "%q has no %q after it", beginMark, endMark)
	}
	return found, nil
}

// contract is the agent contract, for one host, in a file of instructions.
type contract struct{ host Host }

func contractFor(hosts []Host) string {
	var names strings.Builder
	for _, h := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		names.WriteString(" " + string(h))
	}
	contract := strings.TrimSpace(unixLines(guide.Contract()))
	return fmt.Sprintf("%s%s (lodestar setup rewrites this section) -->\n\n%s\n\n%s", beginMark, &names, contract,
		endMark)
}

func (c contract) add(text string) (string, error) {
	s, err := findSection(text)
	if s == nil {
		return appendBlock(text, contractFor([]Host{c.host})), err
	}
	return s.rewrite(text, append(s.hosts, c.host)), nil
}

func (c contract) remove(text string) (string, error) {
	s, err := findSection(text)
	if s == nil {
		return text, err
	}
	switch others := slices.DeleteFunc(slices.Clone(s.hosts), func(h Host) bool { return h == c.host }); len(others) {
	case 0:
		return cutBlock(text, s.start, s.end), nil
	case len(s.hosts):
		return text, nil
	default:
		return s.rewrite(text, others), nil
	}
}

func (s *section) rewrite(text string, hosts []Host) string {
	return text[:s.start] + inStyleOf(text, contractFor(hosts)) + text[s.end:]
}

// document is a whole file with front matter: a skill or a sub-agent. Its last line holds a checksum, which tells a
// file from an older Lodestar, to be replaced, from one that a person edited.
type document struct{ name, description, body string }

const sealMark = "<!-- Written by lodestar setup, which leaves this file alone once it is edited. "

func seal(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%s%x -->\n", text, sealMark, sum[:4])
}

// untouched ignores line ends, which git may convert.
func untouched(text string) bool {
	text = unixLines(text)
	content, _, _ := strings.Cut(text, sealMark)
	return text == "" || strings.TrimSpace(seal(content)) == strings.TrimSpace(text)
}

func (d document) add(text string) (string, error) {
	if !untouched(text) {
		return text, errEdited
	}
	body := strings.TrimSpace(unixLines(d.body))
	content := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n\n", d.name, strconv.Quote(d.description), body)
	return inStyleOf(text, seal(content)), nil
}

func (document) remove(text string) (string, error) {
	if !untouched(text) {
		return text, errEdited
	}
	return "", nil
}
