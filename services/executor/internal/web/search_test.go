package web

import "testing"

func TestHalfOfASearchEnginesSettingsAreRefused(t *testing.T) {
	for search, whole := range map[Search]bool{
		{}: true, {Engine: "brave", Key: "k"}: true, {Engine: "searxng", URL: "http://search.example"}: true,
		{Key: "k"}: false, {URL: "http://search.example"}: false, {Engine: "brave"}: false, {Engine: "searxng"}: false,
	} {
		if err := search.Check(); (err == nil) != whole {
			t.Errorf("%+v: %v", search, err)
		}
	}
}
