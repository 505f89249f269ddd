package turn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	guideFile    = "AGENTS.md"
	skillsFolder = "skills"
	memoryFolder = "memory"

	namesShown = 10
)

var (
	sessionQuota = workspace.Quota{Files: 10_000, Bytes: 20 << 20}
	memoryQuota  = workspace.Quota{Files: 200, Bytes: 2 << 20}
)

// furnish makes the workspace from the database alone, so that it is the same on any node.
func (t *Turn) furnish(ctx context.Context, dir workspace.Dir) (*os.Root, error) {
	files, err := t.Store.Files(ctx, t.Session)
	if err != nil {
		return nil, err
	}
	skills, err := t.Store.Skills(ctx, t.OwnerID, true)
	if err != nil {
		return nil, err
	}
	var previous *pb.Run
	if t.Trigger != vocab.TriggerMessage {
		if previous, err = t.Store.PreviousRun(ctx, t.TaskID); err != nil {
			return nil, err
		}
	}
	t.Guide = guide(t.Job, t.Session, previous, skills)
	given := []store.File{{Path: guideFile, Content: []byte(t.Guide)}}
	for _, skill := range skills {
		given = append(given, store.File{Path: skillPath(skill), Content: []byte(skill.Content)})
	}
	for _, file := range given {
		t.afresh = append(t.afresh, file.Path)
	}
	if t.TriggerBody != nil {
		given = append(given, store.File{Path: triggerFile, Content: t.TriggerBody})
	}

	root, err := t.makeFolders(dir)
	if err == nil {
		if err = errors.Join(root.Mkdir(memoryFolder, 0o700), workspace.Restore(root, workspace.Overlay(files, given))); err != nil {
			root.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tool.ErrSandbox, err)
	}
	return root, nil
}

func (t *Turn) makeFolders(dir workspace.Dir) (*os.Root, error) {
	// What this node has from before an approval may have been overtaken on another.
	if err := dir.Remove(t.RunID); err != nil {
		return nil, err
	}
	folder, err := dir.Create(t.RunID)
	if err != nil {
		return nil, err
	}
	t.Work, t.Home = filepath.Join(folder, "work"), filepath.Join(folder, "home")
	if err := errors.Join(os.Mkdir(t.Work, 0o700), os.Mkdir(t.Home, 0o700), os.Chmod(folder, workspace.Passable)); err != nil {
		return nil, err
	}
	return os.OpenRoot(t.Work)
}

// save keeps the workspace with the session and, when a task's run is over, its memory for the next.
func (t *Turn) save(root *os.Root, over bool) error {
	memory, forgotten := workspace.Collect(root, memoryFolder, memoryQuota)
	others, left := workspace.Collect(root, ".", sessionQuota, append(t.afresh, memoryFolder)...)
	err := errors.Join(
		t.tellLeft(forgotten, "The memory folder", memoryQuota), t.tellLeft(left, "A session", sessionQuota),
		t.persist("saving a workspace", func(ctx context.Context) error {
			return t.Store.SaveFiles(ctx, t.Session, slices.Concat(memory, others))
		}),
	)
	if err != nil || !over || t.Trigger == vocab.TriggerMessage {
		return err
	}
	return t.persist("saving a task's memory", func(ctx context.Context) error { return t.Store.SaveMemory(ctx, t.Session, memory) })
}

func (t *Turn) tellLeft(names []string, what string, quota workspace.Quota) error {
	if len(names) == 0 {
		return nil
	}
	list := strings.Join(names[:min(len(names), namesShown)], ", ")
	if len(names) > namesShown {
		list += fmt.Sprintf(" and %d more", len(names)-namesShown)
	}
	return t.Notice(fmt.Sprintf("Not saved, and so gone from the workspace from here on: %s. %s keeps up to %d files, folders and links, of %d MiB in all.",
		list, what, quota.Files, quota.Bytes>>20))
}
