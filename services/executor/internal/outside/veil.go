package outside

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/executor/internal/runlog"
)

// minSecretBytes spares settings such as 1 and true, which would mask half of any text.
const minSecretBytes = 8

// A veil keeps the agent's environment out of what is stored. In a call's input it puts a name
// for each such value and for the workspace's path, so that the call can be made again elsewhere.
type veil struct {
	runlog.Mask
	lines, names []string
	// toValues works on JSON text.
	toNames, toValues *strings.Replacer
}

func newVeil(workspace string, env map[string]string) veil {
	secrets := maps.Clone(env)
	maps.DeleteFunc(secrets, func(_, value string) bool { return len(strings.TrimSpace(value)) < minSecretBytes })
	v := veil{Mask: runlog.NewMask(secrets)}
	values := map[string]string{"‹workspace›": workspace}
	for name, value := range secrets {
		values["‹$"+name+"›"] = value
		for line := range strings.Lines(value) {
			v.lines = append(v.lines, strings.TrimSpace(line))
		}
	}
	// The longest come first, since one value may start with another.
	v.names = slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(len(values[b])-len(values[a]), cmp.Compare(a, b)) })
	var toNames, toValues []string
	for _, name := range v.names {
		quoted, _ := json.Marshal(values[name])
		toNames, toValues = append(toNames, values[name], name), append(toValues, name, string(quoted[1:len(quoted)-1]))
	}
	v.toNames, v.toValues = strings.NewReplacer(toNames...), strings.NewReplacer(toValues...)
	return v
}

// abstract returns a decoded JSON value with names for values. It sets ambiguous if one was there already.
func (v veil) abstract(value any, ambiguous *bool) any {
	switch value := value.(type) {
	case string:
		*ambiguous = *ambiguous || slices.ContainsFunc(v.names, func(name string) bool { return strings.Contains(value, name) })
		return v.Text(v.toNames.Replace(value))
	case json.Number:
		if named := v.toNames.Replace(string(value)); named != string(value) {
			return named
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = v.abstract(item, ambiguous)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[v.abstract(key, ambiguous).(string)] = v.abstract(item, ambiguous)
		}
		return object
	}
	return value
}

// split masks streamed text, and holds back an end that more text could make a secret.
func (v veil) split(s string) (ready, held string) {
	s = v.Text(s)
	cut := len(s)
	for _, line := range v.lines {
		for i := max(0, len(s)-len(line)+1); i < cut; i++ {
			if strings.HasPrefix(line, s[i:]) {
				cut = i
			}
		}
	}
	return s[:cut], s[cut:]
}
