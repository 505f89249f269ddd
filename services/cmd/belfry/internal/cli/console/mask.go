package console

import (
	"maps"

	"google.golang.org/protobuf/types/known/fieldmaskpb"
)

// A Mask collects the paths of the fields that flags gave, so that an edit leaves all others alone.
type Mask []string

// Take returns a flag's value and adds path to m. If the flag was not given, it returns the zero value.
func Take[T any](m *Mask, path string, flag *T) T {
	if flag == nil {
		var zero T
		return zero
	}
	*m = append(*m, path)
	return *flag
}

// TakeOptional is Take for a field that tells unset from zero.
func TakeOptional[T any](m *Mask, path string, flag *T) *T {
	Take(m, path, flag)
	return flag
}

// Build returns the mask for a request, and refuses an edit that names nothing.
func (m Mask) Build() (*fieldmaskpb.FieldMask, error) {
	if len(m) == 0 {
		return nil, BadInput("nothing to change: --help lists the flags")
	}
	return &fieldmaskpb.FieldMask{Paths: m}, nil
}

// TakeList is Take for a repeatable flag.
func TakeList[T any](m *Mask, path string, flag []T) []T {
	if len(flag) == 0 {
		return nil
	}
	return Take(m, path, &flag)
}

// TakeLimit is TakeOptional for a flag whose 0 lifts the limit.
func TakeLimit[T int32 | float64](m *Mask, path string, flag *T) *T {
	if Take(m, path, flag) == 0 {
		return nil
	}
	return flag
}

// AddVariables returns the saved variables with the given ones added, because the API replaces a map whole.
func AddVariables(m *Mask, path string, saved, given map[string]string) map[string]string {
	if len(given) == 0 {
		return nil
	}
	all := map[string]string{}
	maps.Copy(all, saved)
	maps.Copy(all, given)
	return Take(m, path, &all)
}
