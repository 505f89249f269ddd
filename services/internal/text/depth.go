package text

// Depth returns how many levels of arrays and objects stand above the deepest member of a decoded JSON value.
func Depth(v any) (deepest int) {
	switch v := v.(type) {
	case []any:
		for _, member := range v {
			deepest = max(deepest, 1+Depth(member))
		}
	case map[string]any:
		for _, member := range v {
			deepest = max(deepest, 1+Depth(member))
		}
	}
	return deepest
}
