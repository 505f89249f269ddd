package completion

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func commands() *kong.Node {
	var grammar struct {
		Task struct {
			Server string `short:"s"`
			List   struct {
				Kind string `enum:"shell,prompt" default:"shell"`
				JSON bool
			} `cmd:""`
			Link struct {
				Side string `arg:"" enum:"left,right"`
			} `cmd:""`
		} `cmd:""`
		Token struct{} `cmd:""`
		Trap  struct{} `cmd:"" hidden:""`
	}
	return kong.Must(&grammar).Model.Node
}

func TestCandidates(t *testing.T) {
	t.Parallel()
	root := commands()
	for line, want := range map[string]string{
		"t":                       "task token",
		"task ":                   "list link",
		"task -s list lin":        "link",
		"task --server=x lis":     "list",
		"task --server = x lis":   "list",
		"task --server ":          "",
		"task list --":            "--help --server --kind --json",
		"task list --json --k":    "--kind",
		"task list --kind ":       "shell prompt",
		"task list --kind=p":      "--kind=prompt",
		"task list --kind =":      "shell prompt",
		"task link ":              "left right",
		"task link left ":         "",
		"task list --unknown --j": "--json",
	} {
		var got []string
		for _, candidate := range Candidates(root, strings.Split(line, " ")) {
			got = append(got, candidate.Word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", line, got, want)
		}
	}
}

func FuzzCandidates(f *testing.F) {
	for _, line := range []string{"t", "task -s = x list --kind=", "task link left -"} {
		f.Add(line)
	}
	root := commands()
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		typed := strings.TrimPrefix(words[len(words)-1], "=")
		for _, candidate := range Candidates(root, words) {
			if candidate.Word == "" || candidate.Word == "trap" || !strings.HasPrefix(candidate.Word, typed) {
				t.Errorf("%q is offered %q", line, candidate.Word)
			}
		}
	})
}
