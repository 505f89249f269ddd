package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/api"
	"github.com/belfry-scheduler/belfry/services/internal/servertest"
)

const secretsPath = "/api/build/secrets"

func withKey(letter string) func(*api.Config) {
	return func(cfg *api.Config) { cfg.SecretKey = strings.Repeat(letter, 32) }
}

func (a actor) setSecret(name, value string) answer {
	return a.call(http.MethodPut, secretsPath+"/"+name, object{"value": value})
}

func TestSecretsAreWriteOnlyAndBounded(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	user := s.operator.addUser("user", "user")
	set := user.setSecret("db.prod", "hunter2").ok()
	user.setSecret("other", strings.Repeat("x", 64<<10)).ok()
	first := user.get(secretsPath + "?limit=1").ok()
	first.lists("name", "other")
	rest := user.get(secretsPath + "?cursor=" + first.text("next_cursor")).ok()
	if rest.lists("name", "db.prod"); strings.Contains(set.body+rest.body, "hunter2") {
		t.Errorf("the value is in %s %s", set.body, rest.body)
	}
	user.get(secretsPath + "/db.prod").is(405)

	user.setSecret("a%20b", "x").refused(422, "name:")
	user.setSecret(strings.Repeat("n", 201), "x").refused(422, "name:")
	user.setSecret("a", " ").refused(422, "value:")
	user.setSecret("a", "a\x00").refused(422, "value:")
	user.setSecret("a", strings.Repeat("x", 64<<10+1)).refused(422, "value:")
	servertest.Exec(t, s.database, "INSERT INTO secrets (id, owner_id, name, sealed) SELECT ('f' || substr(md5(n::text), 2))::uuid, $1, n, '' FROM generate_series(3, 1000) n", user.id)
	user.setSecret("a", "x").refused(409, "1000")
	user.setSecret("other", "replaced").ok()
	user.delete(secretsPath + "/other").is(204)
	user.delete(secretsPath + "/other").is(404)
}

func TestATaskNamesOnlyItsOwnersSecrets(t *testing.T) {
	t.Parallel()
	operator := start(t, withKey("a")).operator
	operator.addUser("user", "user").setSecret("theirs", "x").ok()
	operator.setSecret("mine", "x").ok()
	with := func(variable, secret string) object {
		return object{"prompt": nil, "shell": object{"command": "true", "secrets": object{variable: secret}}}
	}
	operator.post(tasksPath, task(with("A", "theirs"))).refused(422, `shell.secrets: you have no secret named "theirs"`)
	operator.post(tasksPath, task(with("A", "not a name"))).refused(422, "a secret's name")
	operator.post(tasksPath, task(with("SHELL", "mine"))).refused(422, "SHELL")
	operator.patch(operator.addTask(with("A", "mine")), with("A", "none")).refused(422, `"none"`)
	operator.post(tasksPath, task(object{"prompt": nil, "handler": object{"ref": "a:b", "secrets": slices.Repeat([]string{"mine"}, 201)}})).
		refused(422, "handler.secrets: must name at most 200")
}

func TestWithoutTheKeyOnlyStoringSecretsFails(t *testing.T) {
	t.Parallel()
	s := start(t, withKey("a"))
	s.operator.setSecret("db", "x").ok()
	same := func(cfg *api.Config) { cfg.DatabaseURL, cfg.DataDir = s.database, "" }
	for _, other := range []*server{start(t, same), start(t, same, withKey("b"))} {
		operator := other.operator.with(s.operator.token)
		operator.setSecret("new", "x").refused(409, "BELFRY_SECRET_KEY")
		operator.get(secretsPath).ok().lists("name", "db")
		operator.addTask()
	}
}
