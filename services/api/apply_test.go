package api_test

import "testing"

func TestApplyOverRESTIsAllOrNothing(t *testing.T) {
	t.Parallel()
	user := start(t).operator.addUser("applier", "user")
	good := object{"task": task(object{"status": "PAUSED"})}
	user.post("/api/build/apply", object{"changes": []any{good, object{"task": task(object{"name": ""})}}}).refused(422, "changes[1].name")
	user.post("/api/build/apply", object{"changes": []any{good, object{"task": task(object{"inputs": []any{object{"url": 1}}})}}}).refused(422, "changes[1].task.inputs[0].url: must be a string")
	user.post("/api/build/apply", object{"changes": []any{good, 1}}).refused(422, "changes: must be a list in which each item is an object")
	const id = "0195f0a0-0000-7000-8000-000000000001"
	user.post("/api/build/apply", object{"changes": []any{object{"id": id, "new_id": id}}}).refused(422, "changes[0].new_id")
	user.post("/api/build/apply?dry_run=true", object{"changes": []any{good}}).refused(422, "query")
	user.post("/api/build/apply", object{"changes": []any{good}, "dry_run": true}).ok()
	user.get("/api/build/scheduled-tasks").has(object{"items": []any{}})
}
