package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const projectDir = "../.."

var (
	fenced      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	comment     = regexp.MustCompile(`(^|\s)# .*`)
	code        = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w\- ]`)
)

type page struct{ path, text string }

// pages returns the README and then the manual.
func pages(t *testing.T) (all []page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(projectDir, "docs", "*.md"))
	require.NoError(t, err)
	guides, err := filepath.Glob(filepath.Join(projectDir, "docs", "guides", "*.md"))
	require.NoError(t, err)
	for _, path := range slices.Concat([]string{filepath.Join(projectDir, "README.md")}, paths, guides) {
		all = append(all, readPage(t, path))
	}
	return all
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return page{path, strings.ReplaceAll(string(text), "\r\n", "\n")}
}

// name is the page's path within docs/, without the extension, such as "run" or "guides/unattended".
func (p page) name() string {
	path := strings.TrimPrefix(filepath.ToSlash(p.path), projectDir+"/")
	return strings.TrimSuffix(strings.TrimPrefix(path, "docs/"), ".md")
}

func (p page) prose() string { return fenced.ReplaceAllString(p.text, "") }

// commands returns each line of the sh blocks, and each line after a prompt in the console blocks.
func (p page) commands() (commands []string) {
	for _, block := range fenced.FindAllStringSubmatch(p.text, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			command, prompted := strings.CutPrefix(strings.TrimSpace(comment.ReplaceAllString(line, "")), "$ ")
			if command != "" && (block[1] == "sh" || block[1] == "console" && prompted) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// anchors names the headings as GitHub does.
func (p page) anchors() (anchors []string) {
	for _, title := range heading.FindAllStringSubmatch(p.prose(), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, p := range pages(t) {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(p.prose(), ""), -1) {
			path := p.path
			if target[1] != "" {
				path = filepath.Join(filepath.Dir(p.path), target[1])
			}
			if assert.FileExists(t, path, p.path) && target[2] != "" {
				assert.Contains(t, readPage(t, path).anchors(), target[2], "%s links to %s", p.path, path)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	for _, p := range all[1:] {
		assert.True(t, strings.Contains(all[0].text, "](docs/"+p.name()+".md)"), p.path)
	}
}

// A block that is not marked as shell would not be run.
func TestEveryBlockNamesItsLanguage(t *testing.T) {
	for _, p := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(p.text, -1) {
			assert.Contains(t, []string{"sh", "console", "text", "json", "yaml", "markdown"}, block[1], "%s:\n%s", p.path, block[0])
		}
	}
}
