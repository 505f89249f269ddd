package turn

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

const (
	// wrapUpPercent of the time limit leaves a slow model room for several more calls.
	wrapUpPercent = 40
	// WrapUp is the notice that an agent then gets.
	WrapUp = "Time is running short. Start nothing new: finish what you are doing and give your final answer."

	// OutcomeLines tells an agent how to report without a tool.
	OutcomeLines = "one of these lines: `Outcome: done`, `Outcome: nothing_to_do`, or `Outcome: blocked` if you could not do the work."

	allCallsFailed = "Every call to an app, a server or the web failed."
	doneInSilence  = "The agent reported the work done, and said no more."
)

// outcomeLine allows for the emphasis that models add.
var outcomeLine = regexp.MustCompile("(?i)^[*_` ]*outcome[*_` ]*:[*_` ]*(done|nothing[_ ]to[_ ]do|blocked)[*_`. ]*$")

// WrapUpDue reports whether it is time for the notice, and the turn has not had it. A wait for approval is not counted.
func (t *Turn) WrapUpDue() bool {
	return t.Worked+time.Since(t.began) >= t.Timeout()*wrapUpPercent/100 && !t.Told(WrapUp)
}

// Told reports whether the turn has had a notice.
func (t *Turn) Told(notice string) bool {
	return slices.ContainsFunc(t.Current(), func(e sessions.Entry) bool { return e.Type == vocab.MessageNotice && e.Content == notice })
}

// An Answer is what an agent ends its turn with. Any part may be empty.
type Answer struct {
	// Outcome is done, nothing_to_do or blocked.
	Outcome string
	// Text is the result, and Details is more of it that the run's summary leaves out.
	Text, Details string
	// Reason is what the agent said with its outcome, if that came after the result.
	Reason string
	// Output is JSON, for a task that has an output_schema.
	Output string
}

// ReadAnswer separates a text from the outcome on its last line, if it has one.
func ReadAnswer(text string) Answer {
	// Some local models think aloud before they answer.
	if thought, rest, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(thought), "<think>") {
		text = rest
	}
	text = strings.TrimSpace(text)
	last := strings.LastIndexByte(text, '\n') + 1
	match := outcomeLine.FindStringSubmatch(text[last:])
	if match == nil {
		return Answer{Text: text}
	}
	return Answer{Outcome: strings.ReplaceAll(strings.ToLower(match[1]), " ", "_"), Text: strings.TrimSpace(text[:last])}
}

// After returns an answer that was asked for because the first had no outcome. The first is still the result.
func (a Answer) After(first string) Answer {
	if first == "" {
		return a
	}
	return Answer{Outcome: a.Outcome, Text: first, Details: a.Details, Reason: a.Text, Output: a.Output}
}

// AttachTo returns an outcome with the answer as its result.
func (a Answer) AttachTo(outcome core.Outcome) core.Outcome {
	if a == (Answer{}) {
		return outcome
	}
	outcome.Summary, outcome.Result = a.Text, &pb.Result{Text: a.Text}
	if !strings.Contains(a.Text, a.Details) {
		outcome.Result.Text = strings.TrimSpace(a.Text + "\n\n" + a.Details)
	}
	if a.Outcome != "" {
		outcome.Result.Outcome = &a.Outcome
	}
	return outcome
}

// NeedsOutcome reports whether the turn would fail only for want of an outcome, so that it is worth asking for one.
func (t *Turn) NeedsOutcome(a Answer) bool { return t.Judge(a).ErrorClass == vocab.ClassNoOutcome }

// Judge returns the outcome of a turn that ended with a whole answer.
func (t *Turn) Judge(a Answer) core.Outcome {
	refused, outsideFailed := reviewCalls(t.Current())
	outcome := core.Outcome{Status: vocab.Succeeded}
	output, mismatch := t.output(a)
	if a == (Answer{Outcome: vocab.OutcomeDone}) {
		// An empty result would be sent to nobody.
		a.Text = cmp.Or(lastWords(t.Current()), doneInSilence)
	}
	switch {
	case a.Outcome == vocab.OutcomeBlocked:
		outcome = core.Failure(vocab.ClassBlocked, "The agent reported that it was blocked: %s", cmp.Or(a.Reason, a.Text))
	case refused != nil:
		outcome = core.Failure(vocab.ClassBlocked, "A call to %.100s was rejected or denied, and no later call succeeded.", cmp.Or(refused.Name, "a tool"))
	case a.Outcome == vocab.OutcomeNothingToDo && outsideFailed:
		outcome = core.Failure(vocab.ClassBlocked, "%s So the agent cannot know that there was nothing to do.", allCallsFailed)
	case a.Outcome == "" && t.Scheduled():
		outcome = core.Failure(vocab.ClassNoOutcome, "The agent did not report whether the work was done, though it was asked to.")
	case a.Outcome == "" && a.Text == "":
		outcome = core.Failure(vocab.ClassAgent, "The agent's answer was empty.")
	case mismatch != nil:
		outcome = core.Failure(vocab.ClassNoOutcome, "The agent reported the work done, but %v", mismatch)
	case a.Outcome == vocab.OutcomeDone && outsideFailed:
		a.Text = strings.TrimSpace(allCallsFailed + "\n\n" + a.Text)
	}
	if outcome = a.AttachTo(outcome); output != nil {
		outcome.Result.Output = output
	}
	return outcome
}

// reviewCalls returns the last call that was refused, if none succeeded after it, and reports whether there were calls to the outside and all failed.
func reviewCalls(entries []sessions.Entry) (refused *pb.ToolCall, outsideFailed bool) {
	var tried, reached bool
	for _, e := range entries {
		if e.Type != vocab.MessageToolResult || e.ToolCall.GetName() == tool.Finish.Name {
			continue
		}
		if !e.IsError {
			refused = nil
		} else if strings.HasPrefix(e.Content, refusalMark) {
			refused = e.ToolCall
		}
		tried, reached = tried || e.Outward, reached || e.Outward && !e.IsError
	}
	return refused, tried && !reached
}

// lastWords returns the latest text of the agent's that is more than an outcome. A text is stored in pieces.
func lastWords(entries []sessions.Entry) (words string) {
	var pieces strings.Builder
	for _, e := range entries {
		switch {
		case e.Type == vocab.MessageText && e.Role == vocab.FromAssistant:
			pieces.WriteString(e.Content)
		case e.Type == vocab.MessageRetry:
			pieces.Reset()
		case e.Type != vocab.MessageNote:
			words = cmp.Or(ReadAnswer(pieces.String()).Text, words)
			pieces.Reset()
		}
	}
	return cmp.Or(ReadAnswer(pieces.String()).Text, words)
}
