package policy

import (
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/vocab"
)

func TestATaskThatFailsOrFlapsEachMinuteDoesNotFlood(t *testing.T) {
	for _, tc := range []struct {
		topics  []string
		minutes int
		want    int
	}{
		{[]string{vocab.TopicFailure}, 24 * 60, 6},
		{[]string{vocab.TopicFailure, vocab.TopicRecovery}, 60, 7},
	} {
		var sent []News
		for i := range tc.minutes {
			if topic := tc.topics[i%len(tc.topics)]; Newsworthy(topic, sent, minute(i)) {
				sent = slices.Insert(sent, 0, News{topic, nine.Add(time.Duration(i) * time.Minute)})
			}
		}
		if len(sent) != tc.want || sent[0].Topic != vocab.TopicFailure {
			t.Errorf("%v: sent %v", tc.topics, sent)
		}
	}
}
