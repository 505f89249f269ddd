package taskfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// What a Change does.
const (
	Create    = "create"
	Update    = "update"
	Delete    = "delete"
	Unchanged = "unchanged"
	// Unlisted is a task that only the server has, and that is not to be pruned.
	Unlisted = "unlisted"
)

// A Change is what becomes of one task.
type Change struct {
	Action string `json:"action"`
	Name   string `json:"name"`
	// ID is empty for a task that does not exist yet.
	ID string `json:"id,omitempty"`
	// Fields are those that differ, and Diff shows how, in lines that start with - and +.
	Fields []string `json:"fields,omitempty"`
	Diff   string   `json:"diff,omitempty"`
	// Loses is what a deleted task had, and Warning what is surprising about a new one. Both come from the server.
	Loses   []string `json:"loses,omitempty"`
	Warning string   `json:"warning,omitempty"`
	// PingURL is that of a task which has become a monitor.
	PingURL string `json:"ping_url,omitempty"`
	// Request is nil where there is nothing to do.
	Request *pb.TaskChange `json:"-"`
	// Place is where the entry stands, if there is one.
	Place string `json:"-"`
}

// Plan checks every entry, and returns the changes that would make the server agree with them.
func (s *Server) Plan(entries []Entry, prune bool) ([]Change, error) {
	matches, err := s.match(entries)
	if err != nil {
		return nil, err
	}
	changes, listed := make([]Change, len(entries)), map[*savedTask]bool{}
	for _, task := range matches {
		listed[task] = true
	}
	kept := slices.DeleteFunc(slices.Clone(s.tasks), func(task *savedTask) bool { return listed[task] || prune })
	ids := s.nameTasks(entries, matches, kept)
	for i, entry := range entries {
		if changes[i], err = s.change(entry, matches[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Place(), err)
		}
		if changes[i].Action == Create {
			changes[i].Request.NewId = ids[i]
		}
	}
	if changes, err = earlierFirst(changes, ids); err != nil {
		return nil, err
	}
	for _, task := range s.tasks {
		if !listed[task] && prune {
			changes = append(changes, Change{Action: Delete, Name: task.name, ID: task.id, Request: &pb.TaskChange{Id: task.id}})
		} else if !listed[task] {
			changes = append(changes, Change{Action: Unlisted, Name: task.name, ID: task.id})
		}
	}
	return changes, nil
}

func (s *Server) change(entry Entry, saved *savedTask) (Change, error) {
	change := Change{Action: Create, Name: entry.Task.Name, Place: entry.Place()}
	if err := s.useIDs(entry.Task); err != nil {
		return change, err
	}
	var before Entry
	if saved != nil {
		var err error
		if before, err = s.entry(saved); err != nil {
			return change, err
		}
		saved.undoExport(entry.Task, before.Task)
	}
	if until := entry.Task.PausedUntil; until != nil && until.AsTime().Before(time.Now()) {
		// A file outlives the pause in it.
		entry.Task.Status, entry.Task.PausedUntil = "", nil
	}
	spec, err := taskspec.New(entry.Task, s.defaultZone)
	if err != nil {
		return change, err
	}
	if saved != nil {
		spec = spec.Continuing(before.Task, saved.cron)
		// A file that says nothing of status does not undo someone's pause.
		spec.Task.Status, spec.Task.PausedUntil = spec.Status, entry.Task.PausedUntil
		if spec.Status == "" {
			spec.Task.Status, spec.Task.PausedUntil = before.Task.Status, before.Task.PausedUntil
		}
		if spec.Task.Status == before.Task.Status && proto.Equal(spec.Task.PausedUntil, before.Task.PausedUntil) {
			entry.Task.Status = ""
		}
		change.Action, change.ID, entry.Task.ExpectedRevision = Unchanged, saved.id, &saved.revision
		if err := s.compare(&change, before, Entry{Task: spec.Task, Group: entry.Group}); err != nil || change.Action == Unchanged {
			return change, err
		}
	}
	change.Request = &pb.TaskChange{Id: change.ID, Task: entry.Task, Group: entry.Group}
	return change, nil
}

// undoExport takes out what an export adds to a task's definition for the sake of other servers.
func (t *savedTask) undoExport(task, definition *pb.Task) {
	if task.GetKey() == t.id {
		task.Key = definition.Key
	}
	sameSchedule := task.EditorMode == definition.EditorMode && proto.Equal(task.EditorPayload, definition.EditorPayload)
	if sameSchedule && proto.Equal(task.StartAt, impliedStart(definition, t.cron)) {
		task.StartAt = nil
	}
}

func (s *Server) compare(c *Change, saved, wanted Entry) error {
	if strings.EqualFold(strings.TrimSpace(wanted.Group), saved.Group) {
		wanted.Group = saved.Group
	}
	if wanted.Group == saved.Group && proto.Equal(wanted.Task, saved.Task) {
		return nil
	}
	before, err := s.spell(saved)
	if err != nil {
		return err
	}
	after, err := s.spell(wanted)
	if err != nil {
		return err
	}
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] != after[name] {
			c.Action, c.Fields = Update, append(c.Fields, name)
			c.Diff += prefixed("- ", before[name]) + prefixed("+ ", after[name])
		}
	}
	return nil
}

// spell returns each of an entry's fields as it would stand in a file. It changes the entry.
func (s *Server) spell(entry Entry) (map[string]string, error) {
	s.useNames(entry.Task)
	node, err := entryNode(entry)
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(node.Content, 2) {
		text, err := encode(&yaml.Node{Kind: yaml.MappingNode, Content: pair})
		if err != nil {
			return nil, err
		}
		fields[pair[0].Value] = string(text)
	}
	return fields, nil
}

func prefixed(mark, text string) string {
	var marked strings.Builder
	for line := range strings.Lines(text) {
		marked.WriteString(mark + line)
	}
	return marked.String()
}
