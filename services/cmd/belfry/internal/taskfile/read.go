// Package taskfile keeps tasks in YAML files, and works out what it takes to make a server agree with them.
package taskfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/schedule"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// An Entry is one task of a file.
type Entry struct {
	// Task is a create body, which may have names where the API has IDs.
	Task *pb.Task
	// Group is a name. Unlike the others, it need not exist yet.
	Group string
	File  string
	Line  int
}

// Place says where the entry stands.
func (e Entry) Place() string { return fmt.Sprintf("%s: line %d", e.File, e.Line) }

// A Reader gathers the tasks of any number of files, which share its limits.
type Reader struct {
	// DefaultZone is that of the tasks that name none.
	DefaultZone string
	Entries     []Entry

	meter   meter
	aliases aliasMeter
}

// errNoList also refuses an empty file, with which --prune would otherwise delete every task.
var errNoList = errors.New(`the file must hold one key, "tasks", with a list; for no tasks, write "tasks: []"`)

// Read adds a file's tasks. An error names the file and the line.
func (r *Reader) Read(name string, source io.Reader) error {
	r.meter.source, r.aliases.anchored = source, map[*yaml.Node]int{}
	decoder, lists := yaml.NewDecoder(&r.meter), 0
	for {
		var document yaml.Node
		r.meter.document = 0
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && lists > 0:
			return nil
		case errors.Is(err, io.EOF):
			err = errNoList
		case err != nil && strings.HasSuffix(err.Error(), "cannot start any token"):
			err = fmt.Errorf("%w: indent with spaces, not tabs, and quote a value that starts with @ or `", err)
		case err != nil && strings.HasSuffix(err.Error(), "expected alphabetic or numeric character"):
			err = fmt.Errorf("%w: quote a value that starts with *, such as a cron expression", err)
		case err == nil && document.Content[0].ShortTag() != "!!null":
			lists++
			err = r.document(name, document.Content[0])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, cmp.Or(r.meter.err, err))
		}
	}
}

func (r *Reader) document(file string, root *yaml.Node) error {
	if _, err := r.aliases.size(root); err != nil {
		return err
	}
	keys, err := members(root)
	delete(keys, "$schema")
	list := keys["tasks"]
	if err != nil || len(keys) != 1 || list.Kind != yaml.SequenceNode {
		return errNoList
	}
	if len(r.Entries)+len(list.Content) > maxTasks {
		return fmt.Errorf("the files must have at most %d tasks in all", maxTasks)
	}
	for i, node := range list.Content {
		entry, err := r.entry(node)
		if err != nil {
			return err
		}
		entry.File = file
		r.Entries = append(r.Entries, entry)
		// A long list's nodes are many times its size.
		list.Content[i] = nil
	}
	return nil
}

func (r *Reader) entry(node *yaml.Node) (Entry, error) {
	fields, err := members(node)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Task: &pb.Task{}, Line: node.Line}
	if group, named := fields["group"]; named {
		if err := group.Decode(&entry.Group); err != nil {
			return Entry{}, fmt.Errorf("line %d: group must be a name", group.Line)
		}
		delete(fields, "group")
	}
	for name, value := range fields {
		if field := entry.Task.ProtoReflect().Descriptor().Fields().ByTextName(name); field != nil && name != "id" && (!taskspec.Saved(field) || name == "group_id") {
			return Entry{}, fmt.Errorf("line %d: %s is not for a file to set", value.Line, name)
		}
	}
	if err := takeSchedule(entry, fields); err != nil {
		return Entry{}, err
	}
	var zoneName string
	if named, ok := fields["timezone"]; ok {
		_ = named.Decode(&zoneName) // The field itself refuses what is not text.
	}
	zone, err := schedule.LoadZone(cmp.Or(zoneName, r.DefaultZone))
	if err != nil {
		return Entry{}, fmt.Errorf("line %d: %w", cmp.Or(fields["timezone"].Line, node.Line), err)
	}
	return entry, filler{zone}.fill(entry.Task.ProtoReflect(), fields)
}
