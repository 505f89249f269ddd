package taskfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A Server is what a file is held against.
type Server struct {
	// Tasks are the caller's own, without those that plugins declare.
	Tasks []*pb.Task
	// Groups holds names by ID.
	Groups      map[string]string
	DefaultZone string
}

// Export returns the server's tasks by name, without the fields that are at their defaults.
func (s Server) Export() []Entry {
	uses := map[string]int{}
	for _, task := range s.Tasks {
		uses[task.Name]++
	}
	var entries []Entry
	for _, task := range s.Tasks {
		entry := s.entry(task)
		entry.Task = brief(entry.Task)
		// Written out, it would undo a pause that someone makes later.
		if entry.Task.Status == vocab.TaskActive {
			entry.Task.Status = ""
		}
		if uses[task.Name] > 1 {
			entry.Task.Id = task.Id
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Task.Name, b.Task.Name), cmp.Compare(a.Task.Id, b.Task.Id))
	})
	return entries
}

// entry returns a saved task's input fields. A pause that Belfry made is not the file's to keep.
func (s Server) entry(saved *pb.Task) Entry {
	task := proto.CloneOf(saved)
	task.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if !taskspec.Saved(field) {
			task.ProtoReflect().Clear(field)
		}
		return true
	})
	if task.GroupId = nil; saved.GetPauseReason() != vocab.PauseManual {
		task.Status = vocab.TaskActive
	}
	return Entry{Task: task, Group: s.Groups[saved.GetGroupId()]}
}

// brief leaves out what would be filled in again. The zone stays, because another server may have another default.
func brief(task *pb.Task) *pb.Task {
	whole, err := taskspec.New(task, "")
	if err != nil {
		return task
	}
	for _, name := range []protoreflect.Name{"dialect", "timeout_seconds", "max_concurrency", "concurrency", "scope", "catch_up"} {
		without := proto.CloneOf(task)
		without.ProtoReflect().Clear(without.ProtoReflect().Descriptor().Fields().ByName(name))
		if spec, err := taskspec.New(without, ""); err == nil && proto.Equal(spec.Task, whole.Task) {
			task = without
		}
	}
	return task
}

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
	// Entry has the task with its defaults filled in.
	Entry Entry `json:"-"`
}

// Plan checks every entry, and returns the changes that would make the server agree with them.
func (s Server) Plan(entries []Entry, prune bool) ([]Change, error) {
	byKey := map[string][]*pb.Task{}
	for _, task := range s.Tasks {
		byKey["name "+task.Name], byKey["id "+task.Id] = append(byKey["name "+task.Name], task), []*pb.Task{task}
	}
	var changes []Change
	listed := map[string]int{}
	for _, entry := range entries {
		spec, err := taskspec.New(entry.Task, s.DefaultZone)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", entry.Line, err)
		}
		key := "name " + spec.Task.Name
		if entry.Task.Id != "" {
			key = "id " + entry.Task.Id
		}
		entry.Task, spec.Task.Status = spec.Task, spec.Status
		change := Change{Action: Create, Name: spec.Task.Name, Entry: entry}
		switch saved := byKey[key]; {
		case len(saved) > 1:
			return nil, fmt.Errorf("line %d: %d tasks are named %q: add the id of one, as `belfry export` does", entry.Line, len(saved), change.Name)
		case len(saved) == 1:
			key, change.ID = saved[0].Id, saved[0].Id
			if err := change.compare(s.entry(saved[0])); err != nil {
				return nil, err
			}
		case strings.HasPrefix(key, "id "):
			return nil, fmt.Errorf("line %d: you have no task with this id: to create %q, drop the id and make the name unique", entry.Line, change.Name)
		}
		if line, twice := listed[key]; twice {
			return nil, fmt.Errorf("line %d: %q is also at line %d", entry.Line, change.Name, line)
		}
		listed[key], changes = entry.Line, append(changes, change)
	}
	for _, task := range s.Tasks {
		if _, kept := listed[task.Id]; !kept && prune {
			changes = append(changes, Change{Action: Delete, Name: task.Name, ID: task.Id})
		} else if !kept {
			changes = append(changes, Change{Action: Unlisted, Name: task.Name, ID: task.Id})
		}
	}
	return changes, nil
}

func (c *Change) compare(saved Entry) error {
	// A file that says nothing of status does not undo someone's pause.
	c.Entry.Task.Status = cmp.Or(c.Entry.Task.Status, saved.Task.Status)
	if strings.EqualFold(c.Entry.Group, saved.Group) {
		c.Entry.Group = saved.Group
	}
	before, err := spell(saved)
	if err != nil {
		return err
	}
	after, err := spell(c.Entry)
	if err != nil {
		return err
	}
	c.Action = Unchanged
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

// spell returns each of an entry's fields as it would stand in a file.
func spell(entry Entry) (map[string]string, error) {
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
