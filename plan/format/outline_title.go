package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"lodestar/plan"
)

// workWords are the words that number parts of the work, with the best size for a task first.
func workWords() []string { return []string{"task", "step", "milestone", "phase", "stage"} }

// pattern compiles an expression when it is first needed, to keep start-up short.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const doneWords = `(?:done|completed?|finished|implemented|shipped)`

var (
	numberedTitle = pattern(`^(?:(\pL{2,12})[ -]*#?|([A-Z]))?(\d{1,4}[a-zA-Z]?(?:\.\d{1,4}[a-z]?)*)(.*)$`)
	letteredTitle = pattern(`^(\pL{2,12}) +()([A-Z]\d*(?:\.\d+)*|[IVX]+|(?i:one|two|three|four|five|six|seven))\b(.*)$`)
	notWorkWord   = pattern(`^(option|approach|alternative|example|scenario|appendix|figure|table|question|risk|` +
		`decision|requirement|version|case|test|note|goal|flow|layer|level|pattern|rule|top|error)$`)
	doneMark = pattern(`(?i)[✅✔✓☑]\x{FE0F}?(?: *\**` + doneWords + `\b\**)?|[(\[]` + doneWords +
		`(?:[ ,:]+[\d-]+)?[)\]]|\(merged\)|[(（]已完成[)）]|` +
		` [-–—] +\**` + doneWords + `\**$|(?-i: \**(?:DONE|COMPLETED?)\**$)`)
	// doneOpening is a mark before the title, as in "DONE: Add the route".
	doneOpening = pattern(`^\**(?:DONE|COMPLETED)\**(?::\**| [-–—]) +`)
	// doneMention is a mark that is part of a sentence, as in "Show a ✓ icon" or "Mark orders as DONE".
	doneMention = pattern(`[\pL"”'\x60] [✅✔✓☑]\x{FE0F}? \p{Ll}|` +
		`\b(?:as|to|is|are|when|on|and|or|status) \**(?:DONE|COMPLETED?)\**$`)
	tickedWord = pattern(`[✅✔✓☑]\x{FE0F}? (?:` + doneWords + `|merged|fixed|already)\b`)
	doneStatus = pattern(`(?i)^[\P{L}]*` + doneWords + `\b|^\**(?:[✅✔✓☑]|\[x\])`)
	// notYetDone is a status that says when the work will be done, that only some of it is, or that it may start.
	notYetDone = pattern(`(?i)^\PL*` + doneWords + `\W+(?:when|once|if|except|partially|partly)\b|^[^\pL\d]*\d\d?%|` +
		`[❌⏳🚧⬜🔄]|\b(?:pending|in progress)\b|` +
		`^\PL*(?:ready|planned|approved|accepted|unblocked|designed|specified|covered|mitigated)\b`)
	partlyDone = pattern(`(?i)(?:\b(?:not|not yet|nearly|almost|mostly|partly|partially|half)|\b\d\d?%) \**` +
		doneWords + `\W*$`)
	// struckTitle is struck through from its start, or from its number, to its end.
	struckTitle = pattern(`^(?:\P{L}*|\PL*\pL+[ -]?\pL?[\d.]*\**(?:[:.)]| [-–—])[ *]*|\PL*\pL+ ?\d[\d.]* )~~[^~]+~~$`)
	// ordinalTitle is a Chinese or Japanese title such as "第3步：测试".
	ordinalTitle = pattern(`^第 ?(\d{1,4}|[一二三四五六七八九十]) ?(步骤?|阶段|階段|段階)[ :：、.—–-]*(.*)$`)
	// timeStamp says when a box was ticked, as in "(2026-03-01 12:00Z) Add the route".
	timeStamp    = pattern(`^\(\d{4}-\d\d-\d\d[\dTZ :.+-]*[A-Z]{0,4}\) +`)
	parallelMark = pattern(`(?i)[(\[](?:p|(?:can run |runs? )?(?:in )?parallel(?:izable)?)[)\]]`)
)

// caption is what the first line of a part of an outline says.
type caption struct {
	// word is such as "phase", in lower case, and number such as "2.1". There is no word without a number.
	word, number  string
	title, anchor string
	// rest is text after the title, which begins the description.
	rest string
	// state is that of the part's own box or done mark, or empty if it has neither.
	state           plan.ItemState
	boxed, parallel bool
}

func parseCaption(text string) caption {
	var c caption
	// An accented letter has two encodings, which must give the same word and the same id.
	text, c.anchor = cutAnchor(withoutComments(norm.NFC.String(text)))
	if box, ok := parseCheckbox(text); ok && (text[0] == '[' || !isDigit(text[0])) {
		c.state, c.boxed, text = box.state, true, box.text
		// Kiro marks an optional task with a star after its box.
		text = strings.TrimPrefix(strings.TrimPrefix(text, `\* `), "* ")
		text = strings.TrimPrefix(text, timeStamp().FindString(text))
	}
	text = c.cutMarks(text)
	c.title = text
	plain, rest := undecorated(text), ""
	if strings.Contains(text[:len(text)-len(plain)], "**") {
		plain, rest, _ = strings.Cut(plain, "**")
		if strings.TrimSpace(rest) == "" {
			c.title = plain
		}
	}
	numbered := c.cutOrdinal(plain) || c.cutNumber(plain)
	switch {
	case numbered && c.title == "":
		c.title = withoutSeparator(rest)
	case numbered:
		c.rest = withoutSeparator(rest)
	}
	if inside, ok := strings.CutPrefix(c.title, "**"); ok && strings.Index(inside, "**") == len(inside)-2 {
		c.title = strings.TrimSuffix(inside, "**")
	}
	c.title = strings.TrimSpace(strings.TrimSuffix(c.title, ":"))
	return c
}

// cutMarks removes the marks that say that a part is done, or may run beside others.
func (c *caption) cutMarks(text string) string {
	if strings.ContainsAny(text, "([") && parallelMark().MatchString(text) {
		c.parallel, text = true, parallelMark().ReplaceAllString(text, "")
	}
	// Beside a box, a tick sign is part of what is to be done.
	if !c.boxed && hasDoneMark(text) {
		c.state, text = plan.Completed, doneMark().ReplaceAllString(doneOpening().ReplaceAllString(text, ""), "")
		text = strings.TrimRight(strings.ReplaceAll(text, "()", ""), " -–—")
	}
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, "~~") && struckTitle().MatchString(text) && !c.boxed {
		c.state, text = plan.Completed, strings.ReplaceAll(text, "~~", "")
	}
	return text
}

func hasDoneMark(text string) bool {
	if doneOpening().MatchString(text) {
		return true
	}
	if !doneMark().MatchString(text) || partlyDone().MatchString(text) {
		return false
	}
	return !doneMention().MatchString(text) || tickedWord().MatchString(text)
}

// cutOrdinal reads a text such as "第三步：测试" as step 3, and reports whether it is one.
func (c *caption) cutOrdinal(text string) bool {
	match := ordinalTitle().FindStringSubmatch(text)
	if match == nil {
		return false
	}
	c.word, c.number, c.title = "phase", match[1], match[3]
	if strings.HasPrefix(match[2], "步") {
		c.word = "step"
	}
	if at := slices.Index(strings.Split("一二三四五六七八九十", ""), c.number); at >= 0 {
		c.number = strconv.Itoa(at + 1)
	}
	return true
}

// cutNumber reads a text such as "Phase 2: Title" or "2.1 Title", and reports whether it is one.
func (c *caption) cutNumber(text string) bool {
	match := numberedTitle().FindStringSubmatch(text)
	// In "Add B. Then test it", the letter is what is to be added.
	if match == nil && !orderHeading().MatchString(text) {
		match = letteredTitle().FindStringSubmatch(text)
	}
	if match == nil {
		return false
	}
	word, number, rest := strings.ToLower(match[1]), match[2]+match[3], match[4]
	// The star of an optional task may also follow its number.
	if strings.HasPrefix(rest, "* ") {
		rest = rest[1:]
	}
	title, separated := cutSeparator(rest)
	if !separated {
		title = strings.TrimSpace(strings.TrimLeft(rest, ".)、"))
		separated = strings.IndexAny(rest, ".)、") == 0
	}
	spaced := rest == "" || rest[0] == ' '
	switch {
	case slices.Contains(workWords(), word):
		// "Phase 1 notes" is about a phase.
		if !separated && (!spaced || startsLower(title) || isAboutPart(title)) {
			return false
		}
	case word != "":
		if !separated || notWorkWord().MatchString(word) {
			return false
		}
	case !separated && (!spaced || !strings.Contains(number, ".")):
		return false
	}
	c.word, c.number, c.title = word, number, title
	return true
}

func isAboutPart(title string) bool {
	first, _, _ := strings.Cut(labelName(title), " ")
	return slices.Contains([]string{"summary", "notes", "deliverables", "checklist", "results", "details"}, first)
}

func startsLower(text string) bool { return strings.IndexFunc(text, unicode.IsLower) == 0 }

func withoutSeparator(text string) string {
	return strings.TrimSpace(strings.TrimLeft(text, " :：—–-"))
}

// topic is what a heading, or a label above a list, says of the parts under it.
type topic uint8

const (
	unknownTopic topic = iota
	// workTopic announces the work, as "Implementation steps" does.
	workTopic
	// checkTopic announces how the work is tested. Its boxes are work, and its other lists are not.
	checkTopic
	// backgroundTopic announces what is not work, such as risks.
	backgroundTopic
)

var (
	backgroundHeading = pattern(`\b(criteria|definition of done|out of scope|non-?goals?|open questions|future|` +
		`risks?|assumptions|prerequisites|table of contents|alternatives|decisions?|rollback|success metrics)\b|` +
		`^(context|background|overview|summary|introduction|goals?|objectives?|purpose|problem( statement)?|scope|` +
		`motivation|constraints|(\w+ )?notes|references|requirements|architecture|design|current \w+|root cause|contents|` +
		`dependencies|questions|acceptance|usage|installation|licen[cs]e|features|(critical|key|relevant) files)$|` +
		`\bnot (changing|doing)\b|^user flows?$|\b(legend|principles)$`)
	// presentWork is not background, though "Current behaviour" is.
	presentWork  = pattern(`^current (sprint|iteration|tasks?|work|priorities|milestone|phase)$`)
	checkHeading = pattern(`^(manual )?(tests?|checks|testing|verification|verify|validation|qa)\b`)
	workHeading  = pattern(`\b(steps|tasks|to-? ?dos?|phases|milestones|backlog|checklist|work items|action items|` +
		`changes)\b|\bplan$|^(the )?(fix|solution)$|` +
		`^((proposed|detailed|the) )?(implementation|execution|plan|approach|work|roadmap)\b`)
	orderHeading = pattern(`(?i)^(add|build|change|clean|configure|convert|create|define|delete|deploy|document|drop|` +
		`expose|extract|fix|implement|introduce|make|migrate|move|refactor|remove|rename|replace|rewrite|set up|ship|` +
		`split|switch|update|upgrade|wire|write) \S`)
	todoHeading   = pattern(`(?i)\b(to-? ?dos?|backlog)\b`)
	columnHeading = pattern(`(?i)^(to-? ?do|backlog|doing|in progress|done|completed?)\PL*$`)
	// doneHeading stands above finished work.
	doneHeading    = pattern(`(?i)^\PL*(complete|(done|completed|finished|shipped)( tasks| features| items| work)?)\PL*$`)
	filesHeading   = pattern(`^(files to (create|add|modify|change|edit|update|delete)\b.*|(new|modified) files)$`)
	versionHeading = pattern(`(?i)^\PL*?((v|version |release )\d|\d+\.\d)`)
)

func topicOf(title string) topic {
	name := labelName(undecorated(title))
	switch {
	case backgroundHeading().MatchString(name) && !presentWork().MatchString(name):
		return backgroundTopic
	case checkHeading().MatchString(name):
		return checkTopic
	case workHeading().MatchString(name):
		return workTopic
	}
	return unknownTopic
}
