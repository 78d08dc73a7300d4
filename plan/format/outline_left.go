package format

const codeLeftOut = "left_out"

// warnLeftOut warns of the parts that stand among the tasks, look like work, and became no task.
func (r *outlineReader) warnLeftOut() {
	for i, task := range r.taken {
		beforeTask := i+1 < len(r.taken) && r.taken[i+1].parent == task.parent
		for _, p := range within(&part{from: task.to - 1, to: r.gapEnd(i)}, task.parent.children) {
			if looksLikeTask(p, task, beforeTask) {
				r.warnContext(&r.lines[p.from])
			}
		}
	}
}

// warnOtherLists warns of each list of orders, such as "Remove the flag", that follows the first task and is in none.
func (r *outlineReader) warnOtherLists() {
	if len(r.taken) == 0 {
		return
	}
	first := r.taken[0]
	warned := map[*part]bool{}
	for _, p := range within(&part{from: first.from, to: len(r.lines)}, r.parts) {
		mayBeWork := p.topic == unknownTopic || p.topic == workTopic && first.kind == itemPart
		if !p.isTopItem() || p.boxed || !mayBeWork || warned[p.parent] || r.taskAround(p) >= 0 {
			continue
		}
		if orderHeading().MatchString(undecorated(p.title)) && len(within(p.parent, r.taken)) == 0 {
			warned[p.parent] = true
			r.warnContext(&r.lines[p.from])
		}
	}
}

func (r *outlineReader) warnContext(l *line) {
	r.warn(l.number, "", codeLeftOut,
		"%.80q stands among the tasks but is only context; if it is work, write it as they are", l.text)
}

// gapEnd returns the position at which the task after this one starts, or the end of the file.
func (r *outlineReader) gapEnd(task int) int {
	if task+1 < len(r.taken) {
		return r.taken[task+1].from
	}
	return len(r.lines)
}

// looksLikeTask reports whether p, which follows a task under the same parent, may have been meant as another.
func looksLikeTask(p, task *part, beforeTask bool) bool {
	switch {
	case p.kind != task.kind || p.level != task.level || p.number != "" || p.boxed:
		return false
	case p.kind == itemPart:
		return task.boxed && task.number == "" && p.from == task.to
	}
	return isWorkHeading(p) && !p.hasBoxes() && (beforeTask || orderHeading().MatchString(p.title))
}
