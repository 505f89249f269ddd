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

const (
	masked = "***"
	// maxWordBytes bounds the work of masking. A longer word is data, such as a key, that nobody would read.
	maxWordBytes = 2000
)

var (
	word       = regexp.MustCompile(`\S+`)
	address    = regexp.MustCompile(`://[^\s'"]+`)
	userInfo   = regexp.MustCompile(`^://[^/]+@`)
	bareQuery  = regexp.MustCompile(`([?#])[^=]+$`)
	queryValue = regexp.MustCompile(`([?&#][\w.%\[\]-]+=)[^\s&#'"]+`)
	longName   = regexp.MustCompile(`/[\w=:%-]{20,}`)
)

// mask hides what may be a credential. In a URL any parameter may be one, whatever its name.
func mask(s string) string {
	s = word.ReplaceAllStringFunc(s, func(w string) string {
		if len(w) > maxWordBytes {
			return masked
		}
		return w
	})
	s = address.ReplaceAllStringFunc(crontab.MaskCredentials(s, masked), maskAddress)
	return queryValue.ReplaceAllString(s, "${1}"+masked)
}

// maskAddress takes a URL from its "://" on. A long part of its path with a digit in it may be a key, as a webhook's is.
func maskAddress(url string) string {
	url = bareQuery.ReplaceAllString(userInfo.ReplaceAllString(url, "://"+masked+"@"), "${1}"+masked)
	host, _, _ := strings.Cut(url[len("://"):], "/")
	return "://" + host + longName.ReplaceAllStringFunc(url[len("://")+len(host):], func(part string) string {
		if strings.ContainsAny(part, "0123456789") {
			return "/" + masked
		}
		return part
	})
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
