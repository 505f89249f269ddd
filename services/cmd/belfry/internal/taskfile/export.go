package taskfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// documentBytes is the size past which an export starts another document. It leaves room for the largest task.
const documentBytes = maxDocumentBytes * 5 / 8

var errTooLarge = fmt.Errorf("a task file holds at most %d tasks and %d MiB: list them with `belfry task list --json`", maxTasks, maxBytes>>20)

// YAML returns a file of the server's tasks. It encodes one at a time, because the encoder holds all that it is given.
func (s *Server) YAML() ([]byte, error) {
	const head = "tasks:\n"
	file, start := []byte(head), 0
	err := s.export(func(node *yaml.Node) error {
		list := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
		text, err := encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode("tasks"), list}})
		if len(file)-start > documentBytes {
			file, start = append(file, "---\n"+head...), len(file)
		}
		if file = append(file, bytes.TrimPrefix(text, []byte(head))...); len(file) > maxBytes {
			return errTooLarge
		}
		return err
	})
	if len(s.tasks) == 0 {
		return []byte("tasks: []\n"), nil
	}
	return file, err
}

// JSON returns the same as JSON, with a task on each line. Escape makes a line safe to print.
func (s *Server) JSON(escape func(string) string) ([]byte, error) {
	file, separator := []byte(`{"tasks": [`), "\n  "
	err := s.export(func(node *yaml.Node) error {
		var plain any
		if err := node.Decode(&plain); err != nil {
			return err
		}
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(plain)
		file, separator = append(file, separator+escape(string(bytes.TrimSpace(line.Bytes())))...), ",\n  "
		if len(file) >= maxDocumentBytes-len(separator) {
			return fmt.Errorf("a task file in JSON holds at most %d MiB: export YAML", maxDocumentBytes>>20)
		}
		return err
	})
	return append(file, "\n]}\n"...), err
}

// export writes the tasks in the order of their names, without the fields that are at their defaults.
func (s *Server) export(write func(*yaml.Node) error) error {
	if len(s.tasks) > maxTasks {
		return errTooLarge
	}
	names, keys := map[string]int{}, map[string]int{}
	for _, task := range s.tasks {
		names[norm.NFC.String(task.name)]++
		keys[task.key]++
	}
	byName := func(a, b *savedTask) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(cmp.Or(a.key, a.id), cmp.Or(b.key, b.id)))
	}
	for _, saved := range slices.SortedFunc(slices.Values(s.tasks), byName) {
		entry, err := s.entry(saved)
		if err != nil {
			return err
		}
		entry.Task = brief(entry.Task)
		entry.Task.StartAt = cmp.Or(entry.Task.StartAt, impliedStart(entry.Task, saved.cron))
		// A file that said ACTIVE would undo any later pause.
		if entry.Task.Status == vocab.TaskActive {
			entry.Task.Status = ""
		}
		// Where nothing else tells a task from another, its ID serves as its key, here and on any other server.
		if saved.key == "" && names[norm.NFC.String(saved.name)] > 1 || saved.key != "" && keys[saved.key] > 1 {
			entry.Task.Key = &saved.id
		}
		s.useNames(entry.Task)
		node, err := entryNode(entry)
		if err == nil {
			err = write(node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// defaulted are the fields that a saved task has even if nobody gave them. The zone is not among them, because another server may have another default.
var defaulted = []protoreflect.Name{"dialect", "timeout_seconds", "max_concurrency", "concurrency", "scope", "catch_up"}

// brief leaves out what would be filled in again.
func brief(task *pb.Task) *pb.Task {
	whole, err := taskspec.New(task, "")
	if err != nil {
		return task
	}
	drop := func(names ...protoreflect.Name) bool {
		without := proto.CloneOf(task)
		for _, name := range names {
			without.ProtoReflect().Clear(without.ProtoReflect().Descriptor().Fields().ByName(name))
		}
		spec, err := taskspec.New(without, "")
		same := err == nil && proto.Equal(spec.Task, whole.Task)
		if same {
			task = without
		}
		return same
	}
	if !drop(defaulted...) {
		for _, name := range defaulted {
			drop(name)
		}
	}
	return task
}
