package api_test

import (
	"strings"
	"testing"
)

func TestAStepSaysThatItFollowsOthers(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	create := func(name string, after ...object) answer {
		return user.post("/api/build/scheduled-tasks", object{"name": name, "prompt": "x", "editor_mode": "manual", "after": after}).ok()
	}
	root := object{"task_id": create("dump").has(object{"human_readable_schedule": "Only when started"}).text("id")}
	step := object{"task_id": create("totals", root).has(object{"human_readable_schedule": "After another task"}).text("id")}
	create("report", root, step).has(object{"human_readable_schedule": "After 2 other tasks"})
}

func TestAStepSaysThatItsChainOverrulesOnlyIfChanged(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	root := user.post("/api/build/scheduled-tasks", object{"name": "dump", "prompt": "x", "editor_mode": "manual"}).ok()
	step := object{
		"name": "step", "prompt": "x", "after": []object{{"task_id": root.text("id")}}, "only_if_changed": true, "inputs": []object{{"name": "page", "url": "https://example.org"}},
	}
	if saved := user.post("/api/build/scheduled-tasks", step).ok(); !strings.Contains(saved.text("warnings.0"), "whenever its chain does") {
		t.Errorf("got %s", saved.body)
	}
}

func TestAFailedMonitorIsNotRunAgain(t *testing.T) {
	t.Parallel()
	user := start(t).operator
	monitor, ping := user.addMonitor("@manual", 60)
	user.addTask(following(monitor))
	user.with("").get(ping + "/fail").ok()
	user.post("/api/build/runs/"+user.get(monitor+"/runs").text("items.0.id")+"/chain/rerun", object{}).refused(409, "is a monitor")
}
