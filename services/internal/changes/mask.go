package changes

import (
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/belfry-scheduler/belfry/pkg/crontab"
)

const masked = "***"

var (
	userInfo   = regexp.MustCompile(`://[^\s/'"]+@`)
	queryValue = regexp.MustCompile(`([?&][\w.%\[\]-]+=)[^\s&#'"]+`)
)

// mask hides what may be a credential. In a URL any parameter may be one, whatever its name.
func mask(s string) string {
	s = crontab.MaskCredentials(s, masked)
	return queryValue.ReplaceAllString(userInfo.ReplaceAllString(s, "://"+masked+"@"), "${1}"+masked)
}

// isSecret reports whether the whole value at a path is a secret. It is if its proto says debug_redact,
// or if it is a variable or a param that its user has named like one.
func isSecret(m proto.Message, path string) bool {
	if absent(m) {
		return false
	}
	names := strings.Split(path, ".")
	if field := m.ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(names[0])); field != nil {
		if options, _ := field.Options().(*descriptorpb.FieldOptions); options.GetDebugRedact() {
			return true
		}
	}
	chosen := slices.IndexFunc(names, func(name string) bool { return name == "env" || name == "params" })
	return chosen >= 0 && slices.ContainsFunc(names[chosen+1:], func(name string) bool {
		return crontab.LooksSecret(strings.ReplaceAll(name, "-", "_")) || strings.EqualFold(name, "authorization") || strings.EqualFold(name, "cookie")
	})
}
