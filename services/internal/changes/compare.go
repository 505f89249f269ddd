package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/internal/postgres"
	"github.com/belfry-scheduler/belfry/services/internal/text"
)

const (
	maxFields     = 100
	maxValueBytes = 8 << 10
	maxPathBytes  = 400
)

// bookkeeping are the fields that say nothing about a change which its own row does not.
var bookkeeping = []string{"id", "tenant_id", "created_at", "updated_at"}

// Compare returns the fields in which two messages of one type differ, in the order of their paths. Either may be nil.
func Compare(before, after proto.Message) ([]*pb.FieldChange, error) {
	old, err := valuesOf(before)
	if err != nil {
		return nil, err
	}
	now, err := valuesOf(after)
	if err != nil {
		return nil, err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(old.set)), maps.Keys(now.set))
	slices.Sort(paths)
	var fields []*pb.FieldChange
	for _, path := range slices.Compact(paths) {
		was, had := old.set[path]
		is, has := now.set[path]
		switch {
		case had == has && was == is:
		case isSecret(before, path) || isSecret(after, path):
			fields = append(fields, Hidden(path))
		default:
			fields = append(fields, describe(path, old.at(path), now.at(path)))
		}
	}
	return fields, nil
}

// values are a message's fields as text, by their paths.
type values struct {
	set map[string]string
	// all also has the fields that are false or 0 because they are not set.
	all map[string]string
}

func (v values) at(path string) *string {
	if value, ok := v.set[path]; ok {
		return &value
	}
	return postgres.NullIfZero(v.all[path])
}

func valuesOf(m proto.Message) (v values, err error) {
	if absent(m) {
		return v, nil
	}
	if v.set, err = flatten(m, protojson.MarshalOptions{UseProtoNames: true}); err == nil {
		v.all, err = flatten(m, protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true})
	}
	return v, err
}

func flatten(m proto.Message, options protojson.MarshalOptions) (map[string]string, error) {
	encoded, err := options.Marshal(m)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	flat := map[string]string{}
	for name, value := range object {
		if !slices.Contains(bookkeeping, name) {
			addValue(flat, name, value)
		}
	}
	return flat, nil
}

func addValue(flat map[string]string, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			addValue(flat, path+"."+key, inner)
		}
	case []any:
		addList(flat, path, value)
	case nil:
		flat[path] = "null"
	default:
		flat[path] = fmt.Sprint(value)
	}
}

// addList makes one value of a list of words. An object in a list goes by its name if it has one,
// so that an item which is put before it does not make it look changed.
func addList(flat map[string]string, path string, items []any) {
	var words []string
	named := map[string]bool{}
	for i, item := range items {
		switch item := item.(type) {
		case map[string]any:
			if name, _ := item["name"].(string); name != "" && !named[name] {
				named[name] = true
				addValue(flat, path+"."+name, item)
				continue
			}
			addValue(flat, fmt.Sprintf("%s[%d]", path, i), item)
		case []any:
			addValue(flat, fmt.Sprintf("%s[%d]", path, i), item)
		default:
			words = append(words, quoteWord(fmt.Sprint(item)))
		}
	}
	if len(words) > 0 {
		flat[path] = strings.Join(words, " ")
	}
}

func quoteWord(word string) string {
	if word == "" || strings.ContainsAny(word, " \t\n") {
		return "'" + word + "'"
	}
	return word
}

// describe masks the values before it compares their lines, so that no credential is in the context of a diff either.
func describe(path string, before, after *string) *pb.FieldChange {
	was, is := mask(postgres.Value(before)), mask(postgres.Value(after))
	field := &pb.FieldChange{Field: path}
	switch {
	case was == is && postgres.Value(before) != postgres.Value(after):
		field.Hidden = true
	case strings.Contains(was+is, "\n"):
		was, is = endLine(was), endLine(is)
		// This fails only on edits that are not those of the text.
		diff, _ := udiff.ToUnified("before", "after", was, udiff.Lines(was, is), udiff.DefaultContextLines)
		field.Diff = fit(strings.TrimPrefix(diff, "--- before\n+++ after\n"))
	default:
		if before != nil {
			field.Before = fit(was)
		}
		if after != nil {
			field.After = fit(is)
		}
	}
	return field
}

func endLine(s string) string {
	if s == "" {
		return s
	}
	return strings.TrimSuffix(s, "\n") + "\n"
}

func fit(s string) *string { return new(text.Clean(text.Clip(s, maxValueBytes))) }

// limit returns the fields that are listed, and counts the rest.
func limit(fields []*pb.FieldChange) ([]*pb.FieldChange, int32) {
	listed := fields[:min(len(fields), maxFields)]
	for _, field := range listed {
		field.Field = text.Clean(text.Clip(field.Field, maxPathBytes))
	}
	return listed, int32(len(fields) - len(listed))
}
