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
	"github.com/belfry-scheduler/belfry/services/executor/internal/runner"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/workspace"
	"github.com/belfry-scheduler/belfry/services/internal/core"
)

const (
	guideFile    = "AGENTS.md"
	skillsFolder = "skills"
	homeFolder   = "home"

	namesShown = 10

	// lossMark begins each notice of lost work. The result repeats them all, those from a wait for approval too.
	lossMark = "Not saved"
)

var sessionQuota = workspace.Quota{Files: 10_000, Bytes: 20 << 20}

// prepareWorkspace makes the workspace from the database alone, so that it is the same on any node.
func (t *Turn) prepareWorkspace(ctx context.Context) error {
	files, err := t.startingFiles(ctx)
	if err != nil {
		return err
	}
	skills, err := t.Store.Catalog.Skills(ctx, t.OwnerID, true)
	if err != nil {
		return err
	}
	var previous *pb.Run
	if t.Scheduled() {
		if previous, err = t.Store.Sessions.PreviousRun(ctx, t.TaskID); err != nil {
			return err
		}
	}
	failedRun, err := t.failedRunFiles(ctx, previous)
	if err != nil {
		return err
	}
	if len(failedRun) > 0 {
		t.afresh = append(t.afresh, failedRunFolder)
		files = append(slices.DeleteFunc(files, func(f core.File) bool { return strings.HasPrefix(f.Path+"/", failedRunFolder+"/") }), failedRun...)
	}
	if len(t.Inputs) > 0 {
		t.afresh = append(t.afresh, runner.InputsFolder)
	}
	t.Guide = t.guide(previous, len(failedRun) > 0, skills)
	given := []core.File{{Path: guideFile, Content: []byte(t.Guide)}}
	for _, skill := range skills {
		given = append(given, core.File{Path: skillPath(skill), Content: []byte(skill.Content)})
	}
	for _, file := range given {
		t.afresh = append(t.afresh, file.Path)
	}
	given = append(given, t.InputFiles()...)
	if t.Input.Body != nil {
		given = append(given, core.File{Path: triggerFile, Content: t.Input.Body})
	}

	root, err := t.makeFolders()
	if err == nil {
		if err = errors.Join(root.Mkdir(memoryFolder, 0o700), workspace.Restore(root, workspace.Overlay(files, given))); err != nil {
			root.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", tool.ErrSandbox, err)
	}
	if t.Scheduled() {
		// If the agent has put something else there, the run's end says so.
		_ = root.Mkdir(workspace.OutputsFolder, 0o700)
	}
	t.root = root
	return nil
}

func (t *Turn) makeFolders() (*os.Root, error) {
	// What this node has from before an approval may have been overtaken on another.
	if err := t.Workspaces.Remove(t.RunID); err != nil {
		return nil, err
	}
	folder, err := t.Workspaces.Create(t.RunID, workspace.WorkFolder, homeFolder)
	if err != nil {
		return nil, err
	}
	t.Work, t.Home = filepath.Join(folder, workspace.WorkFolder), filepath.Join(folder, homeFolder)
	if err := os.Chmod(folder, workspace.Passable); err != nil {
		return nil, err
	}
	return os.OpenRoot(t.Work)
}

// save keeps the workspace with the session, and returns the outcome with the run's change to its task's memory.
func (t *Turn) save(outcome core.Outcome) (core.Outcome, error) {
	memory, outcome, err := t.settleMemory(outcome)
	// Outputs have a quota of their own, so that other files cannot crowd them out during a wait for approval.
	outputs, leftOutputs := workspace.Collect(t.root, workspace.OutputsFolder, workspace.OutputsQuota)
	others, left := workspace.Collect(t.root, ".", sessionQuota, append(t.afresh, memoryFolder, ResultsFolder, workspace.OutputsFolder)...)
	results, resultsLeft := workspace.Collect(t.root, ResultsFolder, resultsQuota)
	if len(resultsLeft) > 0 {
		err = errors.Join(err, t.Notice("These long results were not saved, and are gone from here on: "+someOf(resultsLeft)+"."))
	}
	if left = append(leftOutputs, left...); len(left) > 0 {
		err = errors.Join(err, t.Notice(fmt.Sprintf(
			"%s, and so gone from the workspace from here on: %s. A session keeps up to %d files, folders and links, of %d MiB in all.",
			lossMark, someOf(left), sessionQuota.Files, sessionQuota.Bytes>>20)))
	}
	bundles, lost := t.saveRepositories()
	for _, loss := range lost {
		err = errors.Join(err, t.Notice(loss))
	}
	if outcome.Status == vocab.Succeeded && outcome.Result != nil {
		for _, e := range t.Current() {
			if e.Type == vocab.MessageNotice && strings.HasPrefix(e.Content, lossMark) && !strings.Contains(outcome.Result.Text, e.Content) {
				outcome.Result.Text += "\n\n" + e.Content
			}
		}
	}
	return outcome, errors.Join(err, t.Store.Sessions.SaveFiles(t.ctx, t.Session, workspace.Overlay(slices.Concat(memory, outputs, others, results), bundles)))
}

func someOf(names []string) string {
	list := strings.Join(names[:min(len(names), namesShown)], ", ")
	if len(names) > namesShown {
		list += fmt.Sprintf(" and %d more", len(names)-namesShown)
	}
	return list
}
