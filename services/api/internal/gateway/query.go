package gateway

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// setQuery copies a query's parameters into the fields of a GET or DELETE request that its path has not set.
func setQuery(request proto.Message, method, rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fault.Invalid("", "the query is malformed: percent-encode its values")
	}
	message := request.ProtoReflect()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
		switch {
		case field == nil || method != http.MethodGet && method != http.MethodDelete || message.Has(field):
			return fault.Invalid("", "unknown query parameter %.80q", name)
		case len(query[name]) > 1:
			return fault.Invalid(name, "is given more than once")
		}
		value, err := queryValue(field, query.Get(name))
		if err != nil {
			return err
		}
		message.Set(field, value)
	}
	return nil
}

func queryValue(field protoreflect.FieldDescriptor, text string) (protoreflect.Value, error) {
	name := string(field.Name())
	switch {
	case !utf8.ValidString(text):
		return protoreflect.Value{}, fault.Invalid(name, notText)
	case field.IsList():
	case field.Kind() == protoreflect.StringKind:
		return protoreflect.ValueOfString(text), nil
	case field.Kind() == protoreflect.Int32Kind:
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil && name == "limit" {
			return protoreflect.Value{}, fault.Invalid(name, "must be a whole number from 1 to 100, not %.40q", text)
		} else if err != nil {
			return protoreflect.Value{}, fault.Invalid(name, "must be %s, not %.40q", expected(field), text)
		}
		return protoreflect.ValueOfInt32(int32(n)), nil
	case field.Kind() == protoreflect.BoolKind:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return protoreflect.Value{}, fault.Invalid(name, "must be %s, not %.40q", expected(field), text)
		}
		return protoreflect.ValueOfBool(on), nil
	case field.Message() == (*timestamppb.Timestamp)(nil).ProtoReflect().Descriptor():
		// The + of an offset arrives as a space unless the caller escaped it.
		at, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
		if err != nil {
			return protoreflect.Value{}, fault.Invalid(name, "must be %s, not %.40q", expected(field), text)
		}
		return protoreflect.ValueOfMessage(timestamppb.New(at).ProtoReflect()), nil
	}
	return protoreflect.Value{}, fault.Invalid(name, "cannot be given in a query")
}
