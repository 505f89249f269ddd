package manage

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/pkg/vocab"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// ChannelCommands are those of `belfry channel`.
type ChannelCommands struct {
	console.Connection

	Add        channelAdd        `cmd:"" help:"Add a webhook, a chat service or an e-mail address."`
	List       channelList       `cmd:"" help:"List channels, with how their last delivery went."`
	Edit       channelEdit       `cmd:"" help:"Change a channel's name or destination, or make it a default."`
	Test       channelTest       `cmd:"" help:"Send a test message."`
	Deliveries channelDeliveries `cmd:"" help:"List what a channel was sent, newest first."`
	Remove     channelRemove     `cmd:"" help:"Remove a channel."`
}

// ChannelArg is the argument of a command about one channel.
type ChannelArg struct {
	Channel string `arg:"" help:"The channel's name or ID."`
}

// ProvideID looks up the channel.
func (a ChannelArg) ProvideID(ctx context.Context, r *console.Remote) (console.ID, error) {
	return r.ChannelID(ctx, a.Channel)
}

type channelAdd struct {
	Kind        string `arg:"" enum:"webhook,slack,email,telegram,discord,teams,ntfy" help:"webhook, slack, email, telegram, discord, teams or ntfy."`
	Name        string `arg:"" help:"The channel's name."`
	Destination string `arg:"" optional:"" help:"The URL or address. Left out, it is read from standard input, which keeps a secret URL out of your shell's history."`
	Default     bool   `help:"Send it the failures, approvals and recoveries of every task of yours that names no channel."`
}

func (c *channelAdd) Run(ctx context.Context, r *console.Remote) (err error) {
	if c.Destination == "" {
		if c.Destination, err = console.ReadSecret(ctx, r.IO, "Destination"); err != nil {
			return err
		}
	}
	channel, err := r.Channels.CreateChannel(ctx, &pb.CreateChannelRequest{Name: c.Name, Kind: c.Kind, Destination: c.Destination, Default: c.Default})
	if err != nil {
		return err
	}
	return r.Print(channel, func(p *console.Page) {
		p.Fields(console.Field{"Channel", channel.Name}, console.Field{"ID", channel.Id}, console.Field{"Sends to", channel.Destination}, console.Field{"Signing secret, shown once", channel.GetSecret()})
		if channel.Default {
			p.Linef("Try it with `belfry channel test`. It hears of every task that names no channel.")
		} else {
			p.Linef("Try it with `belfry channel test`. Give it to a task with --notify, or to all with `belfry channel edit --default`.")
		}
	})
}

type channelEdit struct {
	ChannelArg
	Name        *string `help:"A new name."`
	Destination *string `placeholder:"URL|ADDRESS" help:"A new URL or address; - reads it from standard input."`
	Default     *bool   `negatable:"" help:"Whether it hears of every task of yours that names no channel."`
}

func (c *channelEdit) Run(ctx context.Context, r *console.Remote) error {
	var m console.Mask
	changes := &pb.Channel{Name: console.Take(&m, "name", c.Name), Destination: console.Take(&m, "destination", c.Destination), Default: console.Take(&m, "default", c.Default)}
	paths, err := m.Build()
	if err != nil {
		return err
	}
	id, err := r.ChannelID(ctx, c.Channel)
	if err == nil && changes.Destination == console.StandardStream {
		changes.Destination, err = console.ReadSecret(ctx, r.IO, "Destination")
	}
	if err != nil {
		return err
	}
	channel, err := r.Channels.UpdateChannel(ctx, &pb.UpdateChannelRequest{Id: id, Channel: changes, UpdateMask: paths})
	if err != nil {
		return err
	}
	return r.Confirm(channel, "Saved channel %s.", channel.Name)
}

func deliveryWords(d *pb.Delivery) string {
	if d.GetStatus() == vocab.Delivered {
		return d.Status
	}
	return console.Clip(console.WithReason(d.GetStatus(), d.GetLastError()), console.SentenceWidth)
}

type channelList struct{ console.Paging }

func (c *channelList) Run(ctx context.Context, r *console.Remote) error {
	t := console.Table[*pb.Channel]{
		Header: []string{"NAME", "KIND", "DEFAULT", "SENDS TO", "ID", "LAST DELIVERY"},
		Row: func(c *pb.Channel) []string {
			return []string{console.Clip(c.Name, console.NameWidth), c.Kind, console.OnOff(c.Default), c.Destination, c.Id, deliveryWords(c.LastDelivery)}
		},
		Empty: "No channels yet. Add one with `belfry channel add`.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Channels.ListChannels, &pb.ListChannelsRequest{}, (*pb.ListChannelsResponse).GetItems)
}

type channelTest struct{ ChannelArg }

func (*channelTest) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	delivery, err := r.Channels.TestChannel(ctx, &pb.TestChannelRequest{Id: id})
	if err != nil {
		return err
	}
	if err := r.Confirm(delivery, "The test message is %s.", delivery.Status); err != nil || delivery.Status == vocab.Delivered {
		return err
	}
	return errors.New(delivery.GetLastError())
}

type channelDeliveries struct {
	ChannelArg
	console.Paging
}

func (c *channelDeliveries) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	t := console.Table[*pb.Delivery]{
		Header: []string{"WHEN", "MESSAGE", "ATTEMPTS", "NEXT", "STATUS"},
		Row: func(d *pb.Delivery) []string {
			return []string{console.LocalTime(d.CreatedAt), console.Clip(d.Title, console.SentenceWidth), fmt.Sprint(d.Attempts), console.LocalTime(d.NextAttemptAt), deliveryWords(d)}
		},
		Empty: "Nothing has been sent yet.",
	}
	return console.PrintList(ctx, r, c.Paging, t, r.Channels.ListDeliveries, &pb.ListDeliveriesRequest{ChannelId: id}, (*pb.ListDeliveriesResponse).GetItems)
}

type channelRemove struct {
	ChannelArg
	console.ForceFlag
}

func (c *channelRemove) Run(ctx context.Context, r *console.Remote, id console.ID) error {
	// Tasks would lose their alerts without a word, so a script must say that it means to.
	return c.RemoveIfConfirmed(ctx, r, fmt.Sprintf("Removed channel %s.", c.Channel), func(force bool) (*emptypb.Empty, error) {
		return r.Channels.DeleteChannel(ctx, &pb.DeleteChannelRequest{Id: id, Force: force})
	})
}
