package moving

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/belfry-scheduler/belfry/pkg/crontab"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/taskfile"
)

// create saves the new jobs, all or none. It tries them first, so that a refusal leaves no secret or channel behind.
// The tasks that were there already get the channels of notify too.
func (m *imported) create(ctx context.Context, r *console.Remote, notify []string) error {
	channels, err := console.IDs(ctx, notify, r.ChannelID)
	if err != nil {
		return err
	}
	if err := m.dropExisting(ctx, r); err != nil {
		return err
	}
	changes := make([]taskfile.Change, len(m.jobs))
	for i, job := range m.jobs {
		trial := proto.CloneOf(job.Task)
		trial.Shell.Secrets = nil
		changes[i] = taskfile.Change{Name: job.Task.Name, Place: fmt.Sprint("line ", job.Line), Request: &pb.TaskChange{Task: trial}}
	}
	if err := applyChanges(ctx, r, changes, true); err != nil {
		return err
	}
	for name, value := range m.secrets() {
		if _, err := r.Secrets.SetSecret(ctx, &pb.SetSecretRequest{Name: name, Value: value}); err != nil {
			return fmt.Errorf("storing a credential as the secret %s: %w", name, err)
		}
	}
	if err := m.addChannels(ctx, r, channels); err != nil {
		return err
	}
	for i, job := range m.jobs {
		changes[i].Request.Task = job.Task
	}
	if err := applyChanges(ctx, r, changes, false); err != nil {
		return err
	}
	for i, change := range changes {
		m.jobs[i].Task.Id = change.ID
	}
	return m.notifyExisting(ctx, r, channels)
}

// dropExisting leaves out each job that a task already does, whatever that has been renamed to since.
func (m *imported) dropExisting(ctx context.Context, r *console.Remote) error {
	work := func(t *pb.Task, shell *pb.Shell) [4]string {
		return [4]string{t.EditorPayload.GetCron(), t.Timezone, shell.GetCommand(), shell.GetStdin()}
	}
	have := map[[4]string][]*pb.Task{}
	err := each(r.AllTasks(ctx, &pb.ListTasksRequest{Kind: vocab.KindShell}), func(task *pb.Task) {
		have[work(task, task.Shell)] = append(have[work(task, task.Shell)], task)
	})
	m.jobs = slices.DeleteFunc(m.jobs, func(job crontab.Job) bool {
		// A task may have its credentials in secrets, or written out.
		for _, key := range [][4]string{work(job.Task, job.Task.Shell), work(job.Task, job.Plain)} {
			if i := slices.IndexFunc(have[key], func(saved *pb.Task) bool { return sameEnv(saved.Shell, job.Plain) }); i >= 0 {
				m.existing = append(m.existing, existingJob{job, have[key][i]})
				have[key] = slices.Delete(have[key], i, i+1)
				return true
			}
		}
		return false
	})
	return err
}

// sameEnv allows for variables that are secrets, whose values cannot be read back.
func sameEnv(saved, job *pb.Shell) bool {
	env := maps.Clone(job.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return saved.Secrets[name] != "" })
	return maps.Equal(saved.Env, env)
}

// notifyExisting adds channels to the tasks that were there already. A task that has topics keeps them, and one that has none takes its job's.
func (m *imported) notifyExisting(ctx context.Context, r *console.Remote, channels []string) error {
	for _, job := range m.existing {
		had := job.saved.Notify.GetChannelIds()
		ids := slices.Clone(had)
		for _, id := range channels {
			if id = strings.ToLower(id); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		if len(ids) == len(had) {
			continue
		}
		notify := &pb.Notify{ChannelIds: ids, On: cmp.Or(job.saved.Notify, job.Task.Notify).GetOn()}
		_, err := r.Tasks.UpdateTask(ctx, &pb.UpdateTaskRequest{
			Id: job.saved.Id, Task: &pb.Task{Notify: notify, ExpectedRevision: &job.saved.Revision}, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"notify"}},
		})
		if err != nil {
			return fmt.Errorf("adding the channels of --notify to %q: %w\nAny new tasks were created, and the same command goes on from here", job.saved.Name, err)
		}
		m.updated++
	}
	return nil
}

// addChannels has each job report to its addresses, and to the others.
func (m *imported) addChannels(ctx context.Context, r *console.Remote, others []string) error {
	byAddress, err := m.mailChannels(ctx, r)
	for i := range m.jobs {
		job := &m.jobs[i]
		job.MailTo = slices.DeleteFunc(job.MailTo, func(address string) bool { return byAddress[strings.ToLower(address)] == "" })
		ids := slices.Clone(others)
		for _, address := range job.MailTo {
			ids = append(ids, byAddress[strings.ToLower(address)])
		}
		slices.Sort(ids)
		topics := job.Task.Notify.GetOn()
		if job.Task.Notify = nil; len(ids) > 0 {
			job.Task.Notify = &pb.Notify{ChannelIds: slices.Compact(ids), On: topics}
		}
	}
	return err
}

// mailChannels returns the IDs of e-mail channels by address in lower case, once it has made those that are missing.
func (m *imported) mailChannels(ctx context.Context, r *console.Remote) (map[string]string, error) {
	byAddress, addresses := map[string]string{}, m.addresses()
	if len(addresses) == 0 {
		return byAddress, nil
	}
	err := each(r.AllChannels(ctx, nil), func(c *pb.Channel) {
		if c.Kind == vocab.ChannelEmail {
			byAddress[strings.ToLower(c.Destination)] = c.Id
		}
	})
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if byAddress[strings.ToLower(address)] != "" {
			continue
		}
		channel, err := r.Channels.CreateChannel(ctx, &pb.CreateChannelRequest{Name: address, Kind: vocab.ChannelEmail, Destination: address})
		if code := status.Code(err); code == codes.FailedPrecondition || code == codes.InvalidArgument {
			m.warnings = append(m.warnings, fmt.Sprintf("MAILTO: %s will get no mail, because its channel cannot be made: %s", address, status.Convert(err).Message()))
		} else if err != nil {
			return nil, err
		}
		byAddress[strings.ToLower(address)] = channel.GetId()
	}
	return byAddress, nil
}
