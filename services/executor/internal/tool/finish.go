package tool

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

// Finish describes the tool by which an agent ends its turn. It has no policy, and its engine reads it with ReadReport.
var Finish = Tool{
	Name: "finish",
	Description: "End the run and report how it went: done, nothing_to_do, or blocked if you could not do the work. " +
		"The summary is what people read, so put the whole result in it.",
	Schema: json.RawMessage(`{"type":"object","properties":{"outcome":{"type":"string","enum":["done","nothing_to_do","blocked"]},` +
		`"summary":{"type":"string"}},"required":["outcome","summary"]}`),
}

// A Report is the input of Finish.
type Report struct{ Outcome, Summary string }

// ReadReport returns a report, or what to tell the agent about it.
func ReadReport(input json.RawMessage) (Report, error) {
	var report Report
	switch err := Decode(input, &report); {
	case err != nil:
		return Report{}, err
	case !slices.Contains([]string{vocab.OutcomeDone, vocab.OutcomeNothingToDo, vocab.OutcomeBlocked}, report.Outcome):
		return Report{}, errors.New("outcome must be done, nothing_to_do or blocked")
	case strings.TrimSpace(report.Summary) == "":
		return Report{}, errors.New("summary must say what happened")
	}
	return report, nil
}
