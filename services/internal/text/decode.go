package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file as UTF-8 with no byte-order mark, whichever mark its editor wrote.
func Decode(file []byte) []byte {
	// Neither decoder fails: each replaces what it cannot read.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	return decoded
}
