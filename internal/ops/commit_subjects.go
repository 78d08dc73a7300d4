package ops

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// subjectMark begins a line of a squash's message that has the subject of a task's commit.
const subjectMark = "    * "

// OtherSubjects returns the first subjects of commits, each once, but for those of merges and one that is known.
func OtherSubjects(known string, commits []workspace.Commit) []string {
	const most = 20
	var subjects []string
	for _, commit := range commits {
		if len(commit.Parents) < 2 && commit.Subject() != phrase.PlainLine(known) {
			subjects = append(subjects, commit.Subject())
		}
	}
	subjects = lists.Unique(subjects)
	if len(subjects) > most {
		return append(subjects[:most], fmt.Sprintf("and %d more", len(subjects)-most))
	}
	return subjects
}

// ListedTask is a task as a squash's message lists it.
type ListedTask struct {
	Task  string `json:"task"`
	Title string `json:"title,omitempty"`
	// Subjects are those of its commits, where they differ from its title.
	Subjects []string `json:"subjects,omitempty"`
}

// ListedTasks reads the list that DescribeSteps wrote. It is the last one, since the plan's purpose comes before it.
func ListedTasks(message string) []ListedTask {
	for _, paragraph := range slices.Backward(strings.Split(message, "\n\n")) {
		if listed := readTaskList(paragraph); len(listed) > 0 {
			return listed
		}
	}
	return nil
}

func readTaskList(paragraph string) (listed []ListedTask) {
	for line := range strings.SplitSeq(paragraph, "\n") {
		subject, isSubject := strings.CutPrefix(line, subjectMark)
		item, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		id, title, _ := strings.Cut(item, ": ")
		switch {
		case isSubject && len(listed) > 0:
			last := &listed[len(listed)-1]
			last.Subjects = append(last.Subjects, subject)
		case isItem && plan.CheckID(id) == nil:
			listed = append(listed, ListedTask{Task: id, Title: title})
		default:
			return listed
		}
	}
	return listed
}
