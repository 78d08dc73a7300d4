package corpus

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/hosts"
	"lodestar/internal/search/symbol"
	"lodestar/internal/secret"
	"lodestar/internal/textfile"
)

// largest is the size in bytes past which a file is taken for data.
const largest = 512 << 10

// wanted rules out by name what machines write, and what usually holds secrets.
func wanted(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".lock", ".map", ".svg":
		return false
	}
	switch base {
	case "go.sum", "package-lock.json", "pnpm-lock.yaml":
		return false
	}
	return !strings.Contains(base, ".min.") && !containsSecrets(base)
}

// textOf returns nothing for a binary or minified file, or for a pointer to a large one.
func textOf(name string, data []byte) string {
	const longestMeanLine = 400
	text, err := textfile.Decode(data)
	minified := len(text) > 4*longestMeanLine && len(text) > longestMeanLine*(1+strings.Count(text, "\n"))
	isPointer := strings.HasPrefix(text, "version https://git-lfs.")
	if err != nil || isPointer || minified && symbol.SyntaxOf(name) != symbol.Markdown {
		return ""
	}
	if symbol.SyntaxOf(name) == symbol.Markdown {
		text = hosts.WithoutContract(text)
	}
	return secret.Mask(text)
}

// Batches cuts files into runs of about the given number of bytes. It also notes which are too large, so that git
// never has to unpack them.
func (c *Corpus) Batches(ctx context.Context, files []File, bytes int) (portions [][]File, err error) {
	var request strings.Builder
	for _, file := range files {
		if _, ok := c.unsaved[file.Blob]; !ok {
			request.WriteString(file.Blob + "\n")
		}
	}
	var answers string
	if request.Len() > 0 {
		git := c.git.WithInput(request.String())
		answers, err = git.Line(ctx, "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
		if err != nil {
			return nil, err
		}
	}
	sizes := map[string]int{}
	for answer := range strings.Lines(answers) {
		blob, size, _ := strings.Cut(strings.TrimSpace(answer), " ")
		if n, _ := strconv.Atoi(size); n > largest { // Read reports a blob that is missing
			c.unsaved[blob] = nil
		} else {
			sizes[blob] = n
		}
	}
	start, total := 0, 0
	for i, file := range files {
		total += sizes[file.Blob] + len(c.unsaved[file.Blob])
		if total >= bytes || i == len(files)-1 {
			portions = append(portions, files[start:i+1])
			start, total = i+1, 0
		}
	}
	return portions, nil
}

// Read returns the text of each file, as UTF-8 with LF line ends. It is empty for a file that is not worth searching.
func (c *Corpus) Read(ctx context.Context, files []File) ([]string, error) {
	texts := make([]string, len(files))
	var request strings.Builder
	var asked []int
	for i, file := range files {
		if data, ok := c.unsaved[file.Blob]; ok {
			texts[i] = textOf(file.Path, data)
		} else {
			asked = append(asked, i)
			request.WriteString(file.Blob + "\n")
		}
	}
	if len(asked) == 0 {
		return texts, nil
	}
	cmd := c.git.WithInput(request.String()).Command(ctx, "cat-file", "--buffer", "--batch=%(objectsize)")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	answers := bufio.NewReaderSize(out, 64<<10)
	for _, i := range asked {
		var data []byte
		data, err = gitcmd.NextBlob(answers, largest)
		if err != nil {
			err = fmt.Errorf("read %s: %w", files[i].Path, err)
			_ = out.Close()
			break
		}
		texts[i] = textOf(files[i].Path, data)
	}
	waitErr := cmd.Wait()
	return texts, cmp.Or(ctx.Err(), err, waitErr)
}
