package crontab

import (
	"strings"
	"testing"
)

func TestShellWords(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		`a  b|c||d;e&&f 2>&1 # g`:      `a,b,|,c,||,d,;,e,&&,f,2>&1`,
		`(a 'b |' "c;" d\ e#f)`:        `a,'b |',"c;",d\ e#f`,
		`a "$(b ")" | c)" $((1 | 2))x`: `a,"$(b ")" | c)",$((1 | 2))x`,
		"a `b | c` $( (d) | e) 'f":     "a,`b | c`,$( (d) | e),'f",
	} {
		if got := strings.Join(shellWords(command), ","); got != want {
			t.Errorf("%s gave %s, want %s", command, got, want)
		}
	}
}
