package board

import (
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"lodestar/internal/term"
)

// renderMarkdown returns Markdown as HTML that is safe in the page. HTML in the source is shown as text, an image
// as its label, and only a link to an http or https address is a link.
func renderMarkdown(markdown string) (string, error) {
	source := []byte(term.Clean(markdown))
	var out strings.Builder
	err := markdownRenderer().Render(&out, source, markdownParser().Parse(source))
	return out.String(), err
}

// markdownParser reads CommonMark without its HTML.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder[parser.BlockParser](
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), shallow{parser.NewListParser()},
			parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(), shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser(),
		)...),
		parser.WithParagraphTransformers(inOrder[parser.ParagraphTransformer](parser.LinkReferenceParagraphTransformer)...),
	)
})

func inOrder[T any](values ...T) []util.PrioritizedValue[T] {
	ordered := make([]util.PrioritizedValue[T], len(values))
	for i, value := range values {
		ordered[i] = util.Prioritized(value, i)
	}
	return ordered
}

// shallow bounds the nesting of blocks, because goldmark's work on a line grows with its square.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	const deepest = 32
	if len(pc.OpenedBlocks()) >= deepest {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

var markdownRenderer = sync.OnceValue(func() html.Renderer {
	return html.New(html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
		ast.KindLink: webLinksOnly, ast.KindAutoLink: webLinksOnly, ast.KindImage: webLinksOnly,
	}))
})

// webLinksOnly renders a link to the web as usual. Of any other link, and of an image, only the label is left.
func webLinksOnly(usual html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(
		w io.Writer, source []byte, node ast.Node, entering bool, rc renderer.Context,
	) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.Link:
			if isWebAddress(n.Destination.Value(source)) {
				return usual.Render(w, source, node, entering, rc)
			}
		case *ast.AutoLink:
			if isWebAddress(n.Destination.Value(source)) {
				return usual.Render(w, source, node, entering, rc)
			}
			if entering {
				_, err := n.Text.WriteTo(html.ContextTextWriter(rc), source)
				return ast.WalkContinue, err
			}
		}
		return ast.WalkContinue, nil
	})
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
