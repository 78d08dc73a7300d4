package format

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/plan"
)

type beadsReader struct {
	*draft
	// notWork holds the positions of the open records that are beads' own machinery.
	notWork []int
	// holdsChildren has the ids, in lower case, of the issues whose children beads does not offer.
	holdsChildren map[string]bool
	// others counts the records that are not issues, from the line firstOther on.
	others, firstOther int
}

func readBeads(d *draft, src *source) {
	b := beadsReader{draft: d, holdsChildren: map[string]bool{}}
	if !d.fits(liveRecords(src.text)) {
		return
	}
	d.expect(strings.Count(src.text, "\n{") + 1)
	start, err := src.json()
	for value := start.first; value != nil && d.err == nil; value, err = start.rest.next() {
		// "bd list --json" prints the same records as one array.
		for _, node := range elements(value) {
			if takeRecordType(node) == "issue" {
				b.read(d.record(node, "a record"))
			} else {
				b.others, b.firstOther = b.others+1, cmp.Or(b.firstOther, node.Line)
			}
		}
	}
	d.fail(err)
	if d.err != nil {
		return
	}
	if len(b.notWork) > 0 {
		first := &d.Tasks[b.notWork[0]]
		d.warn(first.Line, first.ID, codeNotWork,
			"%s, from %s on, may be messages, gates or the like and not work; each is held as todo",
			count(len(b.notWork), "record", "records"), first.ID)
	}
	if b.others > 0 {
		d.warn(b.firstOther, "", codeNotWork, "skipped %s, such as a memory",
			count(b.others, "record that is no issue", "records that are no issues"))
	}
	b.holdChildren()
	d.dropDangling(true)
	d.unblockWaiting()
}

// liveRecords is a quick lower bound on the tasks in a file, so that one past the limit is refused without parsing it.
func liveRecords(text string) int {
	if lines := strings.Count(text, "\n") + 1; lines <= plan.MaxTasks {
		return 0
	}
	live := 0
	for l := range strings.Lines(strings.ToLower(text)) {
		isRecord := strings.HasPrefix(l, `{"`) && strings.Contains(l, `"id"`)
		deleted := strings.Contains(l, "tombstone") || strings.Contains(l, statusDeleted)
		if isRecord && !deleted {
			live++
		}
	}
	return live
}

func (b *beadsReader) read(r record) {
	t := r.task(r.word("id"))
	switch status := r.status(); status {
	case statusDeleted:
		b.Skipped = append(b.Skipped, t.ID)
		return
	case "verified", "done":
		t.Progress.Status = plan.Verified
	case "deferred", "pinned":
		t.Progress.Status = plan.Todo
	case "ready", "blocked", "cancelled":
		t.Progress.Status = plan.Status(status)
	default:
		r.warnStatus(&t)
	}
	// beads leaves the key out when it is 0.
	t.Priority = 0
	r.priority(&t, [4]int{0, 1, 2, 3})
	kind := strings.ToLower(r.word("issuetype", "type"))
	machinery := []string{"message", "gate", "agent", "role", "molecule", "convoy", "rig", "mergerequest", "event"}
	if !t.Progress.Status.Closed() &&
		(slices.Contains(machinery, fold(kind)) || r.flag("ephemeral") || r.flag("wisp")) {
		t.Progress.Status, b.notWork = plan.Todo, append(b.notWork, len(b.Tasks))
	}
	b.holdUnoffered(&t, r)
	t.Labels = append(r.words("labels"), kind)
	t.Description = paragraphs(r.text("description"), r.text("design"), r.text("notes"))
	for criterion := range strings.Lines(r.text("acceptancecriteria")) {
		criterion, _ = withoutBullet(strings.TrimSpace(criterion))
		if box, ok := parseCheckbox(criterion); ok {
			criterion = box.text
		}
		if criterion != "" {
			t.Acceptance = append(t.Acceptance, criterion)
		}
	}
	notes := append(b.link(&t, r), r.text("externalref"))
	t.References = strings.Join(distinct(notes), "\n")
	b.add(t)
}

// link applies a record's links, and returns those that are only notes.
func (b *beadsReader) link(t *plan.Task, r record) (notes []string) {
	t.DependsLine = r.lineOf("dependencies")
	for _, node := range elements(r.node("dependencies")) {
		if node.Kind == yaml.ScalarNode {
			t.DependsOn = append(t.DependsOn, splitCommas(node.Value)...)
			continue
		}
		link := b.record(node, "a dependency")
		target, kind := link.word("dependsonid", "id"), link.word("type", "dependencytype")
		if owner := link.word("issueid"); target == "" || owner != "" && !strings.EqualFold(owner, t.ID) {
			b.warn(link.line, t.ID, codeDroppedLink,
				"dropped a link on %s that does not lead from it to another record", t.ID)
			continue
		}
		switch fold(cmp.Or(kind, "blocks")) {
		case "blocks", "blockedby", "dependson", "waitsfor":
			t.DependsOn = append(t.DependsOn, target)
		case "conditionalblocks":
			t.DependsOn = append(t.DependsOn, target)
			hold(t, "to be done only if "+target+" fails")
		case "parentchild", "parent":
			t.Parent = cmp.Or(t.Parent, target)
			if !strings.EqualFold(t.Parent, target) {
				b.warn(link.line, t.ID, codeDroppedLink,
					"dropped the link of %s to a second parent, %s; its parent is %s", t.ID, target, t.Parent)
			}
		case "discoveredfrom", "related", "relatesto", "duplicates", "supersedes", "repliesto", "follows", "tracks",
			"causedby", "validates", "until", "authoredby", "assignedto", "approvedby", "attests", "delegatedfrom":
			notes = append(notes, strings.ToLower(kind)+" "+target)
		default:
			b.warn(link.line, t.ID, codeUnknownValue,
				"the link of %s to %s has the unknown type %.40q; it was kept as a reference", t.ID, target, kind)
			notes = append(notes, kind+" "+target)
		}
	}
	return notes
}
