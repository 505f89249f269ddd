package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/model"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/sessions"
)

const askForOutcome = "You have not reported an outcome. Call finish now, and report done only if the work has really been done. " +
	"If you cannot call tools, answer with " + turn.OutcomeLines

// conclude ends the turn with an answer that has no calls, unless the agent is asked for an outcome.
func (l *loop) conclude(text string) error {
	answer := turn.ReadAnswer(text)
	if l.NeedsOutcome(answer) && !l.Told(askForOutcome) {
		l.awaitingOutcome, l.firstAnswer = true, answer.Text
		return l.Notice(askForOutcome)
	}
	return turn.End(l.Judge(answer.After(l.firstAnswer)))
}

// finish ends the turn, unless the report has to be made again.
func (l *loop) finish(call *pb.ToolCall) error {
	report, err := tool.ReadReport([]byte(call.Input))
	if err == nil && report.Outcome != vocab.OutcomeBlocked {
		err = l.checkReport()
	}
	answer := turn.Answer{Outcome: report.Outcome, Text: strings.TrimSpace(report.Summary), Details: textBesideReport(l.Current()), Output: string(report.Output)}
	if err := cmp.Or(err, l.OutputMismatch(answer)); err != nil {
		return l.answer(call, "", err)
	}
	stop := turn.End(l.Judge(answer.After(l.firstAnswer)))
	return cmp.Or(l.answer(call, "Reported.", nil), stop)
}

// checkReport refuses a report that was written before the results of the calls that came with it were known.
func (l *loop) checkReport() error {
	entries := l.Current()
	last := entries[len(entries)-1]
	switch {
	case len(turn.Unanswered(entries)) > 1:
		return fmt.Errorf("%s must be the last call", tool.Finish.Name)
	case last.Type != vocab.MessageToolCall && slices.ContainsFunc(lastResults(entries), func(e sessions.Entry) bool { return e.IsError }):
		return errors.New("a call that came with this one failed: read its result, and then report")
	}
	if warning := l.MemoryWarning(); warning != "" {
		return errors.New(warning)
	}
	return nil
}

// textBesideReport returns what the agent wrote with its report, or else with an attempt at one just before.
func textBesideReport(entries []sessions.Entry) string {
	for _, m := range slices.Backward(history(entries)) {
		if m.Role != model.Assistant {
			continue
		}
		if !slices.ContainsFunc(m.Calls, isReport) {
			break
		}
		if text := turn.ReadAnswer(m.Text).Text; text != "" {
			return text
		}
	}
	return ""
}

func isReport(call model.ToolCall) bool { return call.Name == tool.Finish.Name }

// lastResults returns the results so far of the latest calls that have any, reports aside.
func lastResults(entries []sessions.Entry) (results []sessions.Entry) {
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Type == vocab.MessageToolResult && e.ToolCall.GetName() != tool.Finish.Name:
			results = append(results, e)
		case e.Type == vocab.MessageToolCall && results != nil:
			return results
		}
	}
	return results
}
