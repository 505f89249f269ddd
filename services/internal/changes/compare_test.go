package changes

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

func spell(fields []*pb.FieldChange) string {
	var lines []string
	for _, f := range fields {
		value := func(v *string) string { return *cmp.Or(v, new("unset")) }
		switch {
		case f.Hidden:
			lines = append(lines, f.Field+" hidden")
		case f.Diff != nil:
			lines = append(lines, f.Field+" "+f.GetDiff())
		default:
			lines = append(lines, fmt.Sprintf("%s %s > %s", f.Field, value(f.Before), value(f.After)))
		}
	}
	return strings.Join(lines, "; ")
}

func TestCompare(t *testing.T) {
	page := func(name, url string) *pb.Input { return &pb.Input{Name: name, Url: &url} }
	params, _ := structpb.NewStruct(map[string]any{"Authorization": "abc", "size": 12345678901})
	for _, c := range []struct {
		before, after proto.Message
		want          string
	}{
		{&pb.Task{Name: "a"}, &pb.Task{Name: "a"}, ""},
		{&pb.Task{Name: "a", Id: "1"}, &pb.Task{Name: "b", Id: "2"}, "name a > b"},
		{nil, &pb.User{Name: "ana", Token: new("bfy_x")}, "name unset > ana; token hidden"},
		{(*pb.Skill)(nil), &pb.Skill{Name: "a"}, "name unset > a"},
		{&pb.Settings{Enabled: true, WorkspaceRetentionHours: 3}, &pb.Settings{}, "enabled true > false; workspace_retention_hours 3 > 0"},
		{&pb.User{}, &pb.User{Enabled: new(false)}, "enabled unset > false"},
		{&pb.Task{Description: new("")}, &pb.Task{}, "description  > unset"},
		{&pb.Task{AllowedHosts: []string{"a b"}}, &pb.Task{AllowedHosts: []string{"a", "b"}}, "allowed_hosts 'a b' > a b"},
		{&pb.Task{Prompt: new("one\ntwo")}, &pb.Task{Prompt: new("one\n2")}, "prompt @@ -1,2 +1,2 @@\n one\n-two\n+2\n"},
		{
			&pb.Task{Inputs: []*pb.Input{page("b", "https://b.example")}},
			&pb.Task{Inputs: []*pb.Input{page("a", "https://a.example"), page("b", "https://b.example")}},
			"inputs.a.name unset > a; inputs.a.url unset > https://a.example",
		},
		{&pb.Task{Inputs: []*pb.Input{page("a", "https://a.example?k=1")}}, &pb.Task{Inputs: []*pb.Input{page("a", "https://a.example?k=2")}}, "inputs.a.url hidden"},
		{&pb.Task{}, &pb.Task{Shell: &pb.Shell{Env: map[string]string{"DB_PASSWORD": "x", "MODE": "y"}}}, "shell.env.DB_PASSWORD hidden; shell.env.MODE unset > y"},
		{&pb.Task{}, &pb.Task{Shell: &pb.Shell{Secrets: map[string]string{"TOKEN": "deploy"}}}, "shell.secrets.TOKEN unset > deploy"},
		{&pb.Task{}, &pb.Task{Handler: &pb.Handler{Params: params}}, "handler.params.Authorization hidden; handler.params.size unset > 12345678901"},
	} {
		if fields, err := Compare(c.before, c.after); err != nil || spell(fields) != c.want {
			t.Errorf("%v to %v: got %q (%v), want %q", c.before, c.after, spell(fields), err, c.want)
		}
	}
}

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"Is it done? Say yes & no.":                                   "Is it done? Say yes & no.",
		"https://example.org/releases/latest":                         "https://example.org/releases/latest",
		"https://ana:hunter2@example.org/x":                           "https://***@example.org/x",
		"https://hunter2@example.org":                                 "https://***@example.org",
		"https://example.org/?a=hunter2&b=hunter2#c=d":                "https://example.org/?a=***&b=***#c=***",
		"https://example.org/feed?hunter2":                            "https://example.org/feed?***",
		"https://example.org/hook/hunter2hunter2hunter2/go":           "https://example.org/hook/***/go",
		"/items?key=hunter2":                                          "/items?key=***",
		"curl -H 'Authorization: Bearer hunter2' x":                   "curl -H 'Authorization: Bearer ***' x",
		"curl -H 'Authorization: Splunk hunter2' x":                   "curl -H 'Authorization: Splunk ***' x",
		"Send Authorization: huntertwo whenever you ask.":             "Send Authorization: *** *** you ask.",
		"Send Authorization: Splunk hunter2 with it.":                 "Send Authorization: *** *** with it.",
		`'Send Authorization: huntertwo please'`:                      `'Send Authorization: *** ***'`,
		`{"Authorization": "Bearer hunter2", "X-Api-Key": "hunter2"}`: `{"Authorization": "***", "X-Api-Key": "***"}`,
		"curl \\\n -u ana:hunter2 x":                                  "curl \\\n -u ana:*** x",
		"server --api-key hunter2":                                    "server --api-key ***",
		"a " + strings.Repeat("token=", 10_000):                       "a ***",
	} {
		if got := mask(text); got != want {
			t.Errorf("%.100q: got %.100q, want %q", text, got, want)
		}
	}
}

func TestALargeChangeIsCut(t *testing.T) {
	after := &pb.Task{Description: new(strings.Repeat("é ", 20_000)), Shell: &pb.Shell{Env: map[string]string{}}}
	for i := range 150 {
		after.Shell.Env[fmt.Sprint("V", i)] = "x"
	}
	all, err := Compare(nil, after)
	if fields, more := limit(all); err != nil || len(fields) != maxFields || more != 51 || len(fields[0].GetAfter()) > maxValueBytes+100 {
		t.Errorf("got %d fields and %d more, the first of %d bytes (%v)", len(fields), more, len(fields[0].GetAfter()), err)
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add("https://a:b@c/d?e=f", "curl -u a:b\nTOKEN='x")
	f.Add("", "://")
	f.Fuzz(func(t *testing.T, before, after string) {
		field := describe("f", &before, &after)
		for _, shown := range []string{field.GetBefore(), field.GetAfter(), field.GetDiff()} {
			if !utf8.ValidString(shown) || strings.Contains(shown, "\x00") || len(shown) > 4*maxValueBytes {
				t.Errorf("%q cannot be stored", shown)
			}
		}
	})
}
