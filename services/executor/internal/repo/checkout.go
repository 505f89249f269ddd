package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/executor/internal/supervise"
)

const (
	// MaxBundleBytes bounds what an agent adds to a repository, compressed. The size of the clone does not count.
	MaxBundleBytes = 64 << 20

	// stateRef is a commit on top of HEAD. Its tree is the working tree, and its message names the current branch.
	stateRef = "refs/belfry/state"

	// bundleScript prints a bundle of all that is not in commit $2, or nothing if there is no such thing.
	// If $3 is "head", it leaves out other branches and uncommitted changes.
	bundleScript = `set -e
cd "$1"
export GIT_DIR=.git GIT_INDEX_FILE="$TMPDIR/belfry-index"
git() { command git -c core.hooksPath=/dev/null -c user.name=Belfry -c user.email=belfry@localhost "$@"; }
rm -f "$GIT_INDEX_FILE" "$GIT_INDEX_FILE.lock"
branches=
if [ "$3" = head ]; then
	git read-tree HEAD
else
	cp -p .git/index "$GIT_INDEX_FILE"
	git add --all >&2
	branches=--branches
fi
tree=$(git write-tree)
if [ "$tree" = "$(git rev-parse "$2^{tree}")" ] && [ -z "$(git rev-list -1 HEAD $branches "^$2")" ] && [ "$(git rev-parse HEAD)" = "$2" ]; then
	exit
fi
git update-ref ` + stateRef + ` "$(git commit-tree --no-gpg-sign -p HEAD -m "$(git symbolic-ref -q HEAD || echo HEAD)" "$tree")"
git bundle create --quiet - ` + stateRef + ` $branches "^$2"`
)

// A Checkout is a clone that an agent works in.
type Checkout struct {
	// Dir is the clone. Mirror is a folder, out of the agent's reach, that does not exist yet.
	Dir, Mirror string
	Sandbox     *sandbox.Sandbox
	Policy      sandbox.Policy
	// URL is where it was cloned from. Remote is asked at the moment of a push, so that a secret that has been deleted is not used.
	URL    string
	Remote func(context.Context) (Remote, error)

	// base is the commit that was cloned.
	base string
}

// Open must be called on a fresh clone, before the agent can write to it. It puts back the work that Save returned, if there is any.
func (c *Checkout) Open(ctx context.Context, saved []byte) (err error) {
	g := git{dir: c.Dir}
	if c.base, err = g.run(ctx, "rev-parse", "HEAD"); err != nil {
		return err
	}
	// With hard links, the agent could change the mirror's objects through its own.
	if _, err := g.run(ctx, "clone", "--quiet", "--bare", "--no-hardlinks", "--template=", "--", c.Dir, c.Mirror); err != nil || saved == nil {
		return err
	}
	if err := c.unbundle(ctx, c.Dir, saved, "+refs/heads/*:refs/heads/*"); err != nil {
		return err
	}
	head, err := g.run(ctx, "log", "-1", "--format=%s", stateRef)
	if err != nil {
		return err
	}
	onto := "--detach"
	if branch, ok := strings.CutPrefix(head, "refs/heads/"); ok {
		onto = "-B" + branch
	}
	return g.each(ctx,
		[]string{"checkout", "--quiet", "--force", onto, stateRef + "^"},
		[]string{"read-tree", "--reset", "-u", stateRef},
		[]string{"reset", "--quiet"})
}

// Save returns the agent's commits, branches and uncommitted changes as a git bundle, or nil if there are none.
// If they cannot all be kept, it returns an error, together with the current branch's commits if those can.
func (c *Checkout) Save(ctx context.Context) ([]byte, error) {
	bundle, err := c.bundle(ctx, "all")
	if err != nil {
		bundle, _ = c.bundle(ctx, "head")
	}
	return bundle, err
}

func (c *Checkout) bundle(ctx context.Context, scope string) ([]byte, error) {
	if c.Sandbox == nil {
		return nil, errors.New("this executor has no sandbox to run git in")
	}
	stdout, stderr := &limited{room: MaxBundleBytes}, &limited{room: maxOutputBytes}
	// The clone's configuration can have git start anything, so the supervisor has the deadline too.
	deadline, _ := ctx.Deadline()
	process, err := c.Sandbox.Start(c.Policy, supervise.Command{
		Path: "/bin/sh", Args: []string{"-c", bundleScript, "sh", c.Dir, c.base, scope}, Stdout: stdout, Stderr: stderr,
		Limits: supervise.Limits{Deadline: deadline}, KillLeftovers: true,
	})
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { process.Stop(0) })()
	switch exit, err := process.Wait(); {
	case stdout.full:
		return nil, fmt.Errorf("the changes take more than %d MiB", MaxBundleBytes>>20)
	case err != nil:
		return nil, err
	case exit.Code != 0:
		return nil, fmt.Errorf("git could not read the clone: %s", stderr.message())
	case stdout.kept.Len() == 0:
		return nil, nil
	}
	return stdout.kept.Bytes(), nil
}

func (c *Checkout) unbundle(ctx context.Context, into string, bundle []byte, refspecs ...string) error {
	file := filepath.Join(c.Mirror, "incoming.bundle")
	if err := os.WriteFile(file, bundle, 0o600); err != nil {
		return err
	}
	defer os.Remove(file)
	_, err := git{dir: into, settings: []string{"fetch.fsckObjects=true"}}.run(ctx,
		append([]string{"fetch", "--quiet", "--no-tags", "--update-head-ok", "--", file, "+" + stateRef + ":" + stateRef}, refspecs...)...)
	return err
}
