package format

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// In a folder's document, each file follows a line that holds its name between these marks.
const (
	fileMarkStart = "<!-- lodestar file: "
	fileMarkEnd   = " -->\n"
)

// JoinFolder joins the files of a Backlog.md folder into one document, which Read takes and a plan can store. The
// folder is the one with the task files, or the one that holds "tasks" and "completed". It fails
// if there is no Markdown file, and with plan.ErrTooLarge if they pass plan.MaxFileBytes together.
func JoinFolder(folder fs.FS) ([]byte, error) {
	names, err := taskFileNames(folder)
	if err != nil {
		return nil, err
	}
	var joined []byte
	for _, name := range names {
		info, err := fs.Stat(folder, name)
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			continue
		}
		if int64(len(joined))+info.Size() > plan.MaxFileBytes {
			return nil, fmt.Errorf("the folder is %w: the limit is %d bytes", plan.ErrTooLarge, plan.MaxFileBytes)
		}
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		text, err := textfile.Decode(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		// A space keeps a file's own line from being taken for a mark.
		text = strings.ReplaceAll("\n"+text, "\n"+fileMarkStart, "\n "+fileMarkStart)[1:]
		mark := fileMarkStart + singleLine(strings.ToValidUTF8(name, "?")) + fileMarkEnd
		joined = append(joined, mark+text+"\n"...)
	}
	if joined == nil {
		return nil, errors.New("the folder holds no Markdown file: name a plan's file, or a folder of Backlog.md tasks")
	}
	return joined, nil
}

// IsFolder reports whether a document is one that JoinFolder made.
func IsFolder(document []byte) bool { return bytes.HasPrefix(document, []byte(fileMarkStart)) }

func taskFileNames(folder fs.FS) ([]string, error) {
	top, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	dirs := []string{"."}
	var completed []string
	for _, entry := range top {
		switch {
		case entry.IsDir() && entry.Name() == "tasks":
			dirs = slices.Concat(completed, []string{entry.Name()})
		case entry.IsDir() && entry.Name() == "completed":
			completed = []string{entry.Name()}
		}
	}
	var names []string
	for _, dir := range dirs {
		entries, err := fs.ReadDir(folder, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if strings.EqualFold(path.Ext(entry.Name()), ".md") && !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, path.Join(dir, entry.Name()))
			}
		}
	}
	return names, nil
}

// folderFile is one file of a folder's document.
type folderFile struct{ name, text string }

// splitFolder undoes JoinFolder. It returns nil for any other text.
func splitFolder(text string) []folderFile {
	text, isFolder := strings.CutPrefix(text, fileMarkStart)
	if !isFolder {
		return nil
	}
	var files []folderFile
	for part := range strings.SplitSeq(text, "\n"+fileMarkStart) {
		name, content, _ := strings.Cut(part, fileMarkEnd)
		files = append(files, folderFile{name, content})
	}
	return files
}
