package cli

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
)

type skillCommands struct {
	Connection

	Set    skillSet    `cmd:"" help:"Store a Markdown document, which your agents then find in their workspaces."`
	List   skillList   `cmd:"" help:"List skills by name."`
	Show   skillShow   `cmd:"" help:"Show a skill."`
	Delete skillDelete `cmd:"" help:"Remove a skill."`
}

// SkillArg is the argument of a command about one skill.
type SkillArg struct {
	Name string `arg:"" help:"The skill's name."`
}

type skillSet struct {
	SkillArg
	File        string  `arg:"" help:"The document, or - to read it from standard input."`
	Description *string `placeholder:"TEXT" help:"One line that tells an agent when to read it. Default: the one that it has."`
}

func (c *skillSet) Run(ctx context.Context, r *remote) error {
	content, err := readText("the document", c.File, r.In)
	if err != nil {
		return err
	}
	if c.Description == nil {
		saved, err := r.Skills.GetSkill(ctx, &pb.GetSkillRequest{Name: c.Name})
		if err != nil && status.Code(err) != codes.NotFound {
			return err
		}
		c.Description = new(saved.GetDescription())
	}
	skill, err := r.Skills.SetSkill(ctx, &pb.SetSkillRequest{Name: c.Name, Description: *c.Description, Content: content})
	if err != nil {
		return flagNames{"content": "the document", "description": "--description"}.reword(err)
	}
	return r.confirm(skill, "Stored the skill %s.", skill.Name)
}

type skillList struct{}

func (*skillList) Run(ctx context.Context, r *remote) error {
	skills, err := r.Skills.ListSkills(ctx, &pb.ListSkillsRequest{})
	if err != nil {
		return err
	}
	t := table[*pb.Skill]{
		header: []string{"NAME", "UPDATED", "DESCRIPTION"},
		row: func(s *pb.Skill) []string {
			return []string{s.Name, localTime(s.UpdatedAt), clip(s.Description, sentenceWidth)}
		},
		empty: "No skills yet. Store one with `belfry skill set NAME FILE`.",
	}
	return r.print(skills, func(p *page) { t.render(p, skills.Items) })
}

type skillShow struct{ SkillArg }

func (c *skillShow) Run(ctx context.Context, r *remote) error {
	skill, err := r.Skills.GetSkill(ctx, &pb.GetSkillRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return r.print(skill, func(p *page) {
		p.fields(field{"Name", skill.Name}, field{"Description", skill.Description}, field{"Updated", localTime(skill.UpdatedAt)})
		p.block("Content:", skill.Content)
	})
}

type skillDelete struct{ SkillArg }

func (c *skillDelete) Run(ctx context.Context, r *remote) error {
	answer, err := r.Skills.DeleteSkill(ctx, &pb.DeleteSkillRequest{Name: c.Name})
	if err != nil {
		return err
	}
	return r.confirm(answer, "Deleted the skill %s.", c.Name)
}
