package gitconfig

import (
	"fmt"
	"strings"
)

// Setting is one assignment. In Key the section and the name are lower case. A name without "=" has the value "true".
type Setting struct {
	Key, Value string
	// Conditional is set if it comes from a file behind an includeIf, whose condition only git can judge.
	Conditional bool
}

// Parse reads the text of a config file.
func Parse(text string) ([]Setting, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	p := parser{rest: text}
	var settings []Setting
	section := ""
	for p.skip(" \t\r\n"); p.rest != ""; p.skip(" \t\r\n") {
		var ok bool
		switch c := p.rest[0]; {
		case c == '#' || c == ';':
			p.skipLine()
			ok = true
		case c == '[':
			section, ok = p.section()
		case isLetter(c):
			setting := Setting{Key: section + p.name("-")}
			setting.Value, ok = p.value()
			settings = append(settings, setting)
		}
		if !ok {
			return nil, fmt.Errorf("bad syntax near line %d", 1+strings.Count(text[:len(text)-len(p.rest)], "\n"))
		}
	}
	return settings, nil
}

type parser struct{ rest string }

// next takes one byte. The end of the text reads as the end of a line.
func (p *parser) next() byte {
	if p.rest == "" {
		return '\n'
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *parser) skip(chars string) { p.rest = strings.TrimLeft(p.rest, chars) }

func (p *parser) skipLine() { _, p.rest, _ = strings.Cut(p.rest, "\n") }

// name takes letters, digits and the extra characters.
func (p *parser) name(extra string) string {
	n := 0
	for ; n < len(p.rest); n++ {
		if c := p.rest[n]; !isLetter(c) && (c < '0' || c > '9') && strings.IndexByte(extra, c) < 0 {
			break
		}
	}
	name := p.rest[:n]
	p.rest = p.rest[n:]
	return strings.ToLower(name)
}

// section takes a header and returns the start of the keys under it.
func (p *parser) section() (string, bool) {
	p.next()
	name := p.name("-.")
	c := p.next()
	if c == ']' {
		return name + ".", name != ""
	}
	p.skip(" \t\r")
	if c != ' ' && c != '\t' && c != '\r' || p.next() != '"' {
		return "", false
	}
	var sub []byte
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", false
		}
		sub = append(sub, c)
	}
	return name + "." + string(sub) + ".", p.next() == ']'
}

// value takes what follows a name, to the end of the line.
func (p *parser) value() (string, bool) {
	p.skip(" \t")
	if c := p.next(); c != '=' {
		return "true", c == '\n'
	}
	var value []byte
	kept, quoted := 0, false // kept leaves out trailing space
	for {
		switch c := p.next(); {
		case c == '\n':
			return string(value[:kept]), !quoted
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value[:kept]), true
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			c = p.next()
			if c != '\n' {
				i := strings.IndexByte(`ntb\"`, c)
				if i < 0 {
					return "", false
				}
				value = append(value, "\n\t\b\\\""[i])
			}
		default:
			value = append(value, c)
		}
		kept = len(value)
	}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
