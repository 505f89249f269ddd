package taskfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/policy"
)

// nameTasks makes names refer to the tasks that will have them once the entries are applied: the entries' own, and the saved
// ones that are kept beside them. It returns each entry's ID, and makes one up for a new task.
func (s *Server) nameTasks(entries []Entry, matches, kept []*savedTask) []string {
	maps.DeleteFunc(s.ids, func(name thing, _ []string) bool { return name.kind == kindTask })
	for _, task := range kept {
		s.AddName(kindTask, task.id, task.name)
	}
	ids := make([]string, len(entries))
	for i, entry := range entries {
		if task := matches[i]; task != nil {
			ids[i] = task.id
		} else {
			ids[i] = uuid.Must(uuid.NewV7()).String()
		}
		s.AddName(kindTask, ids[i], entry.Task.Name)
	}
	// A key serves where a name does not tell two tasks apart.
	for i, entry := range entries {
		if key := (thing{kindTask, entry.Task.GetKey()}); key.text != "" && s.ids[key] == nil {
			s.ids[key] = ids[i : i+1]
		}
	}
	return ids
}

// earlierFirst moves each change behind those of the tasks that it follows, which the server must have by then.
func earlierFirst(changes []Change, ids []string) ([]Change, error) {
	places := make(map[string]int, len(ids))
	for i, id := range ids {
		places[id] = i
	}
	ordered, placed := make([]Change, 0, len(changes)), make([]bool, len(changes))
	var place func(path []string, i int) error
	place = func(path []string, i int) error {
		if placed[i] {
			return nil
		} else if start := slices.Index(path, ids[i]); start >= 0 || len(path) > policy.MaxChainTasks {
			return chainError(changes, places, append(path[max(start, 0):], ids[i]), start >= 0)
		}
		for _, after := range changes[i].Request.GetTask().GetAfter() {
			if earlier, listed := places[after.TaskId]; listed {
				if err := place(append(path, ids[i]), earlier); err != nil {
					return err
				}
			}
		}
		ordered, placed[i] = append(ordered, changes[i]), true
		return nil
	}
	for i := range changes {
		if err := place(nil, i); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

func chainError(changes []Change, places map[string]int, path []string, isCycle bool) error {
	first := changes[places[path[0]]]
	if !isCycle {
		return fmt.Errorf("%s: after: a chain has at most %d tasks", first.Place, policy.MaxChainTasks)
	}
	var names []string
	for _, id := range path {
		names = append(names, "“"+changes[places[id]].Name+"”")
	}
	return fmt.Errorf("%s: after: would make a cycle: %s", first.Place, strings.Join(names, " after "))
}
