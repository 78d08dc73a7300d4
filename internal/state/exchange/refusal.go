package exchange

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"lodestar/internal/gitcmd"
)

// RefusedError reports a ref that could not be pushed, although no other push was in its way.
type RefusedError struct {
	Ref, Reason string
	// ByHook is set if this clone's pre-push hook said no, and the remote was not asked.
	ByHook bool
	// OtherCause is set if there are signs that the ref would be refused under any name.
	OtherCause bool

	// declined is set if a hook of the server said no, as it would again.
	declined bool
}

func (e *RefusedError) Error() string {
	if e.ByHook {
		return fmt.Sprintf("this clone's pre-push hook refused %s: %s", e.Ref, e.Reason)
	}
	return fmt.Sprintf("the remote refused %s: %s", e.Ref, e.Reason)
}

// isRefusal reports whether the remote answered a push with a no, which may be no more than a lost race.
func isRefusal(err error) bool {
	refused, ok := errors.AsType[*RefusedError](err)
	return ok && !refused.ByHook
}

var speaksOfRefs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(refs?|refname|branch|branches)\b`)
})

// refusal describes why the remote left some offers. Its words never decide whether a race was lost.
func refusalOf(left []offer, answers map[string]answer, runErr error) *RefusedError {
	// In an atomic push, the refs that only fell with another say so.
	cause := slices.IndexFunc(left, func(o offer) bool { return !strings.HasPrefix(answers[o.ref].reason, "atomic") })
	o := left[max(cause, 0)]
	refused := &RefusedError{Ref: o.ref, Reason: answers[o.ref].reason, OtherCause: o.seen != ""}
	refused.declined = strings.HasSuffix(refused.Reason, "hook declined")
	if said := serverWords(runErr); said != "" {
		refused.Reason += fmt.Sprintf(" (%.600q)", said)
		refused.OtherCause = refused.OtherCause || !speaksOfRefs().MatchString(said)
	}
	return refused
}

// serverWords returns on one line what the remote printed during a push, without the frames that hosts put around it.
func serverWords(err error) string {
	failed, ok := errors.AsType[*gitcmd.Error](err)
	if !ok {
		return ""
	}
	var said []string
	for line := range strings.Lines(failed.Stderr) {
		text, fromServer := strings.CutPrefix(line, "remote:")
		text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "error:"))
		// Git adds this line for each ref that an update hook declines, and the answer says as much.
		repeats := strings.HasPrefix(text, "hook declined to update ") || slices.Contains(said, text)
		if fromServer && !repeats && strings.ContainsFunc(text, unicode.IsLetter) {
			said = append(said, text)
		}
	}
	return strings.Join(said, " ")
}
