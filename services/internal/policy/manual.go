package policy

// RunNow decides a manual run. Each place gets a run, held if its lane is full,
// unless the lane is full and a manual run already waits there.
func RunNow(rules Rules, nodes []Node, unfinished map[string]int, waiting map[string]bool) []Entry {
	var entries []Entry
	places, _ := rules.Places(nodes)
	for _, place := range places {
		full := unfinished[place.Lane] >= rules.MaxInFlight
		if !full || !waiting[place.Lane] {
			entries = append(entries, Entry{Slots: 1, Place: place, Held: full})
		}
	}
	return entries
}
