package format

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// guarded opens a block only where allow agrees.
type guarded struct {
	parser.BlockParser
	allow func(line []byte, pc parser.Context) bool
}

func (g guarded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if l, _ := reader.PeekLine(); !g.allow(l, pc) {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}

func blockParser() parser.Parser {
	// goldmark's work on a line grows with the square of its nesting.
	shallow := func(_ []byte, pc parser.Context) bool { return len(pc.OpenedBlocks()) < 32 }
	// Other HTML, such as <details>, would swallow the lines up to the next blank one.
	comment := func(l []byte, _ parser.Context) bool { return bytes.HasPrefix(bytes.TrimSpace(l), []byte("<!--")) }
	// Three dashes right under text are meant as a rule. As an underline they would make a heading that ends the step.
	underline := func(l []byte, pc parser.Context) bool {
		above, ok := pc.LastOpenedBlock().Node.(*ast.Paragraph)
		return ok && len(above.Source()) == 1 && string(bytes.TrimSpace(l)) != "---" && len(bytes.TrimSpace(l)) > 2
	}
	var blocks []util.PrioritizedValue[parser.BlockParser]
	for priority, block := range []parser.BlockParser{
		guarded{parser.NewSetextHeadingParser(), underline},
		parser.NewThematicBreakParser(),
		guarded{parser.NewListParser(), shallow},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(),
		guarded{parser.NewBlockquoteParser(), shallow},
		guarded{parser.NewHTMLBlockParser(), comment},
		parser.NewParagraphParser(),
	} {
		blocks = append(blocks, util.Prioritized(block, priority))
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(blocks...))
}

// blockWalker marks lines with what goldmark found there.
type blockWalker struct {
	markdown
	source string
	starts []int
	cursor int
}

func (b *blockWalker) split(number int) {
	capacity := strings.Count(b.source, "\n") + 1 - strings.Count(b.source, "\n\n")
	capacity = min(capacity, len(b.source)/8)
	b.lines, b.starts = make([]line, 0, capacity), make([]int, 0, capacity)
	offset, gap := 0, false
	for l := range strings.Lines(b.source) {
		raw := strings.TrimRight(l, " \t\n")
		if raw != "" {
			b.lines = append(b.lines, line{raw: raw, text: strings.TrimSpace(raw), number: number, gap: gap})
			b.starts = append(b.starts, offset)
		}
		offset, number, gap = offset+len(l), number+1, raw == ""
	}
}

// at returns the last line that starts at or before an offset. Blocks come in order, so the cursor hardly moves.
func (b *blockWalker) at(offset int) *line {
	for b.cursor > 0 && b.starts[b.cursor] > offset {
		b.cursor--
	}
	for b.cursor+1 < len(b.starts) && b.starts[b.cursor+1] <= offset {
		b.cursor++
	}
	return &b.lines[b.cursor]
}

func (b *blockWalker) walk(parent ast.Node, depth uint8) {
	for node := parent.FirstChild(); node != nil && len(b.lines) > 0; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.List, *ast.Blockquote:
			b.walk(node, depth)
		case *ast.ListItem:
			l := b.at(node.Pos())
			l.bullet, l.depth = true, depth+1
			b.walk(node, depth+1)
		case *ast.ThematicBreak:
			b.at(node.Pos()).kind = ruleLine
		case *ast.Heading:
			b.heading(node, depth)
		case *ast.CodeBlock:
			if node.CodeBlockKind == ast.CodeBlockKindFenced {
				b.fence(node, depth)
			} else {
				// Indented code is read as prose, since in a plan it is nearly always a list with stray indentation.
				b.prose(node.Value.Segments(), depth)
			}
		case *ast.HTMLBlock:
			b.comment(node)
		case *ast.Paragraph:
			b.prose(node.Source(), depth)
		}
	}
}

func (b *blockWalker) prose(segments []text.Segment, depth uint8) {
	for i, segment := range segments {
		if b.textOf(segment) != "" {
			l := b.at(segment.Start)
			l.text, l.depth, l.wrapped = b.textOf(segment), depth, i > 0 && !l.gap
		}
	}
}

func (b *blockWalker) textOf(segment text.Segment) string {
	return strings.TrimSpace(b.source[segment.Start:segment.Stop])
}

func (b *blockWalker) heading(node *ast.Heading, depth uint8) {
	if len(node.Source()) == 0 {
		return
	}
	segment := node.Source()[0]
	l := b.at(segment.Start)
	title := b.textOf(segment)
	switch {
	case l.text == title && b.cursor+1 < len(b.lines):
		b.lines[b.cursor+1].kind = hiddenLine
	case !strings.HasPrefix(l.text, "#"): // quoted, or behind a bullet
		l.depth = depth
		return
	}
	l.kind, l.level, l.text = headingLine, uint8(node.Level), withoutComments(title)
}

func (b *blockWalker) fence(node *ast.CodeBlock, depth uint8) {
	opening := b.at(node.Pos()).number
	last := opening + len(node.Value.Segments())
	at := b.cursor
	for ; at < len(b.lines) && b.lines[at].number <= last; at++ {
		b.lines[at].kind, b.lines[at].depth = codeLine, depth
	}
	switch {
	case at == len(b.lines):
		b.unclosed = opening
	case b.lines[at].number == last+1 && strings.Trim(b.lines[at].text, "> `~") == "":
		b.lines[at].kind, b.lines[at].depth = codeLine, depth
	}
}

func (b *blockWalker) comment(node *ast.HTMLBlock) {
	opening := b.at(node.Pos()).number
	for at := b.cursor; at < len(b.lines); at++ {
		l := &b.lines[at]
		if l.number > opening+len(node.Value.Segments())-1 {
			return
		}
		l.kind = hiddenLine
		if _, after, closed := strings.Cut(l.text, "-->"); closed {
			after = withoutComments(after)
			if after != "" {
				l.kind, l.raw, l.text = proseLine, after, after
			}
			return
		}
	}
	b.unclosed = opening
}
