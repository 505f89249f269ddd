package text

// Depth returns how many arrays and objects lie one inside another in a decoded JSON value.
func Depth(v any) int {
	deepest := 0
	switch v := v.(type) {
	case []any:
		for _, member := range v {
			deepest = max(deepest, Depth(member))
		}
	case map[string]any:
		for _, member := range v {
			deepest = max(deepest, Depth(member))
		}
	default:
		return 0
	}
	return deepest + 1
}
