package api_test

import "testing"

func TestSkills(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	user.call("PUT", "/api/build/skills/tone", object{"content": "Be brief."}).ok()
	user.call("PUT", "/api/build/skills/tone", object{"content": "Be kind.", "description": "How we write"}).ok()
	user.get("/api/build/skills/tone").has(object{"content": "Be kind."})
	user.get("/api/build/skills").has(object{"items.0.description": "How we write", "items.0.content": ""})
	user.call("PUT", "/api/build/skills/a.b", object{"content": "x"}).refused(422, "name")
	user.call("PUT", "/api/build/skills/empty", object{}).refused(422, "content")
}
