package cli

import "google.golang.org/protobuf/types/known/fieldmaskpb"

// A mask collects the paths of the fields that flags gave, so that an edit leaves all others alone.
type mask []string

// take returns a flag's value and adds path to m. If the flag was not given, it returns the zero value.
func take[T any](m *mask, path string, flag *T) T {
	if flag == nil {
		var zero T
		return zero
	}
	*m = append(*m, path)
	return *flag
}

// takeOptional is take for a field that tells unset from zero.
func takeOptional[T any](m *mask, path string, flag *T) *T {
	take(m, path, flag)
	return flag
}

func (m mask) build() (*fieldmaskpb.FieldMask, error) {
	if len(m) == 0 {
		return nil, badInput("nothing to change: --help lists the flags")
	}
	return &fieldmaskpb.FieldMask{Paths: m}, nil
}
