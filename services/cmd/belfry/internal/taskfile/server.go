package taskfile

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

// A Server is what files are compared with: the caller's tasks, and what they may refer to.
type Server struct {
	defaultZone string
	tasks       []*savedTask
	names       map[thing]string
	ids         map[thing][]string
}

// A savedTask keeps its definition encoded, which takes a fraction of the memory.
type savedTask struct {
	id, key, name, cron string
	revision            int32
	definition          []byte
}

// NewServer returns a server with nothing on it.
func NewServer(defaultZone string) *Server {
	return &Server{defaultZone: defaultZone, names: map[thing]string{}, ids: map[thing][]string{}}
}

// AddTask adds a saved task, and changes its argument. It ignores a task that a plugin declares, and a pause that Belfry made.
func (s *Server) AddTask(task *pb.Task) (err error) {
	if task.DeclaredBy != nil {
		return nil
	}
	saved := &savedTask{id: task.Id, key: task.GetKey(), name: task.Name, cron: task.CronExpression, revision: task.Revision}
	if task.GetPauseReason() != vocab.PauseManual {
		task.Status = vocab.TaskActive
	}
	taskspec.ClearUnsaved(task)
	saved.definition, err = proto.Marshal(task)
	s.tasks = append(s.tasks, saved)
	s.AddName(kindTask, saved.id, saved.name)
	return err
}

// entry returns a saved task's input fields, without the channels that have been removed.
func (s *Server) entry(saved *savedTask) (Entry, error) {
	task := &pb.Task{}
	err := proto.Unmarshal(saved.definition, task)
	entry := Entry{Task: task, Group: s.names[thing{KindGroup, task.GetGroupId()}]}
	if task.GroupId = nil; task.Notify != nil {
		task.Notify.ChannelIds = slices.DeleteFunc(task.Notify.ChannelIds, func(id string) bool { return s.names[thing{KindChannel, id}] == "" })
	}
	return entry, err
}
