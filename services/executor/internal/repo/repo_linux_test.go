package repo

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/services/executor/internal/sandbox"
	"github.com/belfry-scheduler/belfry/services/internal/gittest"
	"github.com/belfry-scheduler/belfry/services/internal/netguard"
)

const token = "token-93be71"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T) (*gittest.Server, Remote) {
	t.Helper()
	server := gittest.Serve(t, token, map[string]string{"price": "3\n", "old": "old\n"})
	return server, Remote{URL: server.URL, Credential: token, Guard: netguard.Guard{AllowPrivate: true}}
}

// checkOut does what an executor does at the start of a turn.
func checkOut(t *testing.T, remote Remote, commit string, saved []byte) *Checkout {
	t.Helper()
	work := must(os.MkdirTemp("", "repo"))
	t.Cleanup(func() { _ = os.RemoveAll(work) })
	c := &Checkout{
		Dir: filepath.Join(work, "shop"), Mirror: filepath.Join(t.TempDir(), "mirror"),
		Sandbox: must(sandbox.New(sandbox.Options{})), Policy: sandbox.Policy{Work: work, Home: work},
	}
	if err := errors.Join(remote.Clone(t.Context(), commit, c.Dir), c.Open(t.Context(), saved)); err != nil {
		t.Fatal(err)
	}
	return c
}

func shell(t *testing.T, c *Checkout, command string) string {
	t.Helper()
	input := must(json.Marshal(map[string]string{"command": "cd shop && " + command}))
	shell := sandbox.Shell{Sandbox: c.Sandbox, Policy: c.Policy}
	defer shell.Close()
	output, err := must(shell.Tool().Prepare(input)).Run(t.Context())
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, output)
	}
	return output
}

func TestWhatTheCloneHasGitStartIsEnded(t *testing.T) {
	t.Parallel()
	_, remote := serve(t)
	c := checkOut(t, remote, must(remote.Head(t.Context())), nil)
	shell(t, c, `echo 'price filter=lingers' >.gitattributes && echo 4 >price && git config filter.lingers.clean 'sleep 600 >/dev/null 2>&1 & cat'`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if saved, err := c.Save(ctx); saved == nil || err != nil || ctx.Err() != nil {
		t.Errorf("saved %d bytes: %v, %v", len(saved), err, ctx.Err())
	}
}

func TestHead(t *testing.T) {
	t.Parallel()
	server, remote := serve(t)
	first := server.Git("rev-parse", "HEAD")
	server.Git("tag", "-m", "One", "v1")
	second := server.Commit(nil)
	for ref, want := range map[string]string{"": second, "main": second, "v1": first, first: first, "ain": ""} {
		remote.Ref = ref
		if got, err := remote.Head(t.Context()); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q, %v", ref, got, err)
		}
	}
	if _, err := (Remote{URL: server.URL, Credential: token}).Head(t.Context()); !errors.Is(err, netguard.ErrPrivate) {
		t.Errorf("a private server gave %v", err)
	}

	moved := httptest.NewServer(http.RedirectHandler(server.URL+"/info/refs?service=git-upload-pack", http.StatusMovedPermanently))
	defer moved.Close()
	remote.URL, remote.Ref = moved.URL, ""
	if _, err := remote.Head(t.Context()); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("the credential followed a redirect to another server: %v", err)
	}
}

func TestWorkSurvivesAndIsPushed(t *testing.T) {
	t.Parallel()
	server, remote := serve(t)
	base := must(remote.Head(t.Context()))
	c := checkOut(t, remote, base, nil)
	if _, _, err := c.Propose(t.Context(), "fix"); !errors.Is(err, errNoCommits) || must(c.Save(t.Context())) != nil {
		t.Errorf("an untouched clone gave %v, or something to save", err)
	}
	const state = "git status --short --branch && git log --format=%H --branches && cat price notes"
	before := shell(t, c, "! grep -r "+token+" . && git switch -qc fix && echo 4 >price && head -c 3000000 /dev/urandom >large && git add . && "+
		"git commit -qm 'Raise the price' && echo 5 >price && echo draft >notes && rm old && "+state)
	commit, diff, err := c.Propose(t.Context(), "fix")
	if err != nil || !strings.Contains(diff, "Raise the price") || !strings.Contains(diff, "-3\n+4") || strings.Contains(diff, "draft") {
		t.Fatalf("got %v and the diff %s", err, diff)
	}

	server.Commit(map[string]string{"later": "x"})
	c = checkOut(t, remote, base, must(c.Save(t.Context())))
	if after := shell(t, c, state); after != before {
		t.Errorf("the clone was\n%s\nand came back as\n%s", before, after)
	}
	if again, sameDiff, err := c.Propose(t.Context(), "fix"); again != commit || sameDiff != diff {
		t.Fatalf("the proposal changed to %s, %v", again, err)
	}
	if err := c.Push(t.Context(), remote, commit, "fix"); err != nil || server.Git("rev-parse", "fix") != commit {
		t.Errorf("the push gave %v", err)
	}
	if err := c.Push(t.Context(), remote, commit, "main"); err == nil || server.Git("rev-parse", "main") == commit {
		t.Errorf("a push that needs force gave %v", err)
	}
}

func TestACloneRunsNoCodeOutsideTheSandbox(t *testing.T) {
	t.Parallel()
	_, remote := serve(t)
	c := checkOut(t, remote, must(remote.Head(t.Context())), nil)
	mark := filepath.Join(t.TempDir(), "ran")
	shell(t, c, "echo 4 >price && git commit -qam Raise && mkdir -p .git/hooks && printf '#!/bin/sh\\ntouch "+mark+"' >.git/hooks/pre-push && "+
		"chmod +x .git/hooks/* && git config core.fsmonitor .git/hooks/pre-push && git config diff.external .git/hooks/pre-push")
	commit, _, err := c.Propose(t.Context(), "fix")
	if err = errors.Join(err, c.Push(t.Context(), remote, commit, "fix")); err != nil {
		t.Fatal(err)
	}
	checkOut(t, remote, c.base, must(c.Save(t.Context())))
	if _, err := os.Stat(mark); err == nil {
		t.Error("the clone's hook ran outside the sandbox")
	}
}
