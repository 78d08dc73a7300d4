// Package board shows a repository's plans as a web page, live or as one static file.
// It holds no rules: what it shows and does goes through the operations.
package board

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"strings"
)

//go:embed web
var web embed.FS

// join returns the embedded files that match a pattern, one after the other.
func join(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(web, pattern) // the patterns are constants, and embedded files can always be read
	for _, name := range names {
		data, _ := web.ReadFile(name)
		text.Write(data)
	}
	// A browser hashes text after it has normalised line ends, which a checkout may have changed.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

// library returns Preact below its licence, which goes with every copy, so also with an export. The line that names its
// source map is left out, since the page has no such file.
func library() string {
	code, _, _ := strings.Cut(join("web/vendor/preact-*/preact.min.js"), "//# sourceMappingURL=")
	return "/* Preact\n\n" + join("web/vendor/preact-*/LICENSE") + "*/\n" + code
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page returns the whole page, and a content security policy that allows its script and its style and nothing else.
// A page without data may ask its server. Data is JSON with "<" escaped, so that it cannot end its element.
func page(data []byte) (html, policy string) {
	script := "'use strict';\n" + library() + join("web/*.js") + "start();\n"
	style := join("web/*.css")
	policy = "default-src 'none'; script-src " + hashSource(script) + "; style-src " + hashSource(style) +
		"; img-src data:; base-uri 'none'; form-action 'none'" +
		"; require-trusted-types-for 'script'; trusted-types inert"
	if data == nil {
		policy += "; connect-src 'self'"
	}
	// A Replacer makes one pass, so a placeholder in the data stays as it is.
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{data}}", string(data), "{{script}}", script)
	return fill.Replace(join("web/page.html")), policy
}
