package outside

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/executor/internal/tool"
	"github.com/belfry-scheduler/belfry/services/executor/internal/turn"
	"github.com/belfry-scheduler/belfry/services/internal/taskspec"
)

const (
	maxInputBytes    = 1 << 20
	maxToolNameBytes = 64
)

var (
	notInNames = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)

	ownTargets = map[acp.ToolKind]string{
		acp.ToolKindExecute: vocab.ToolShell,
		acp.ToolKindRead:    vocab.ToolReadFile, acp.ToolKindSearch: vocab.ToolReadFile,
		acp.ToolKindEdit: vocab.ToolWriteFile, acp.ToolKindDelete: vocab.ToolWriteFile, acp.ToolKindMove: vocab.ToolWriteFile,
	}
)

// A call is what the agent has said so far of one use of a tool.
type call struct {
	theirID acp.ToolCallId
	order   int32
	// recorded is the call in the transcript, once it is there.
	recorded *pb.ToolCall
	allowed  bool
	// bridged is set for a call that Belfry makes for the agent, and duplicate for the agent's own report of one.
	bridged   *tool.Call
	duplicate bool

	name, title string
	kind        acp.ToolKind
	status      acp.ToolCallStatus
	fields      map[string]any
	locations   []acp.ToolCallLocation
	content     []acp.ToolCallContent
	rawOutput   json.RawMessage
}

func announced(u *acp.SessionUpdateToolCall) acp.ToolCallUpdate {
	return acp.ToolCallUpdate{
		Name: acp.PatchFromPtr(u.Name), Title: acp.PatchSet(u.Title), Kind: acp.PatchSet(u.Kind), Status: acp.PatchSet(u.Status),
		RawInput: acp.PatchSet(u.RawInput), RawOutput: acp.PatchSet(u.RawOutput), Content: acp.PatchSet(u.Content), Locations: acp.PatchSet(u.Locations),
	}
}

func changed(u *acp.SessionToolCallUpdate) acp.ToolCallUpdate {
	return acp.ToolCallUpdate{
		Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
		RawInput: u.RawInput, RawOutput: u.RawOutput, Content: u.Content, Locations: u.Locations,
	}
}

func patch[T any](field *T, p acp.Patch[T]) {
	if value, set := p.Value(); set {
		*field = value
	}
}

func (k *call) apply(u acp.ToolCallUpdate) {
	patch(&k.name, u.Name)
	patch(&k.title, u.Title)
	patch(&k.kind, u.Kind)
	patch(&k.status, u.Status)
	patch(&k.locations, u.Locations)
	patch(&k.content, u.Content)
	patch(&k.rawOutput, u.RawOutput)
	raw, _ := u.RawInput.Value()
	input := tool.Parse(raw)
	if input == nil {
		return
	}
	fields, ok := input.(map[string]any)
	if !ok {
		fields = map[string]any{"input": input}
	}
	// A request for permission may repeat only part of the input, and an approval must cover all of it.
	if k.fields == nil {
		k.fields = map[string]any{}
	}
	maps.Copy(k.fields, fields)
}

func (k *call) kindName() string {
	if slices.Contains(taskspec.AgentKinds, string(k.kind)) {
		return string(k.kind)
	}
	return string(acp.ToolKindOther)
}

func (k *call) target(agent string) string {
	if k.bridged != nil {
		return k.bridged.Target
	}
	return cmp.Or(ownTargets[k.kind], vocab.IntegrationAgent+":"+agent+":"+k.kindName())
}

func (k *call) toolName(v redactor) string {
	name := cmp.Or(notInNames.ReplaceAllString(v.Text(k.name), "_"), ownTargets[k.kind], k.kindName())
	return name[:min(len(name), maxToolNameBytes)]
}

// input returns the call in a spelling that is the same for the same call in another process, on
// another node. With an error, it is fit for the transcript but not for an approval.
func (k *call) input(v redactor) (string, error) {
	fields := map[string]any{}
	maps.Copy(fields, k.fields)
	switch k.kind {
	case acp.ToolKindExecute:
		// A model words this anew each time, and it changes nothing about the command.
		delete(fields, "description")
	case acp.ToolKindDelete, acp.ToolKindMove:
		// These share a target with edits, and may have the same input.
		fields["acp_kind"] = string(k.kind)
	}
	if k.bridged == nil && (len(k.fields) == 0 || len(fields) == 0) {
		k.describe(fields)
	}
	if k.bridged == nil && k.name != "" && ownTargets[k.kind] == "" {
		fields["acp_tool"] = k.name
	}
	var ambiguous bool
	input, err := turn.Canonical(tool.Encode(v.abstract(fields, &ambiguous)))
	switch {
	case err != nil:
		return "{}", err
	case len(input) > maxInputBytes:
		return input, fmt.Errorf("the input is larger than %d MiB", maxInputBytes>>20)
	case ambiguous:
		return input, errors.New("the input has a name between ‹ and › in place of its value")
	}
	return input, nil
}

// describe stands in for an input that the agent does not show, so that one approval does not fit every call.
func (k *call) describe(fields map[string]any) {
	fields["title"] = k.title
	var files []any
	for _, location := range k.locations {
		files = append(files, location.Path)
	}
	for _, part := range k.content {
		if part.Diff != nil {
			files = append(files, map[string]any{"path": part.Diff.Path, "new_text": part.Diff.NewText})
		}
	}
	if files != nil {
		fields["files"] = files
	}
}

func (k *call) output() string {
	var parts []string
	for _, part := range k.content {
		switch {
		case part.Content != nil && part.Content.Content.Text != nil:
			parts = append(parts, part.Content.Content.Text.Text)
		case part.Diff != nil:
			parts = append(parts, "Changed "+part.Diff.Path+".")
		}
	}
	if parts != nil {
		return strings.Join(parts, "\n")
	}
	var plain string
	if json.Unmarshal(k.rawOutput, &plain) == nil {
		return plain
	}
	return string(k.rawOutput)
}
