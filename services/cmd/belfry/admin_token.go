package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/belfry-scheduler/belfry/pkg/client"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
	"github.com/belfry-scheduler/belfry/services/internal/core"
	"github.com/belfry-scheduler/belfry/services/internal/process"
	"github.com/belfry-scheduler/belfry/services/internal/stores"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// adminTokenCommand is the way back in after the last admin's token was lost or revoked.
type adminTokenCommand struct {
	DatabaseURL string `help:"PostgreSQL's URL. Without one, that of the 'belfry up' on this machine is used, and its admin-token file is replaced."`
	localData
	process.Logging
}

func (c adminTokenCommand) Run(ctx context.Context, io *console.IO) error {
	issue := c.issue
	if c.DatabaseURL == "" {
		issue = c.issueLocal
	}
	token, err := issue(ctx)
	if err == nil {
		fmt.Fprintln(io.Out, token)
	}
	return served(err)
}

func (c adminTokenCommand) issueLocal(ctx context.Context) (string, error) {
	local, err := c.installation()
	if err != nil {
		return "", err
	}
	var token string
	err = local.withDatabase(ctx, func(url string) (err error) {
		c.DatabaseURL = url
		token, err = c.issue(ctx)
		return err
	})
	if err != nil {
		return "", err
	}
	return token, vault.WriteText(filepath.Join(local.dir, client.TokenFile), token+"\n")
}

func (c adminTokenCommand) issue(ctx context.Context) (string, error) {
	st, err := stores.Open(ctx, c.DatabaseURL, c.Logger())
	if err != nil {
		return "", err
	}
	defer st.DB.Close()
	var first string
	admin, err := st.Accounts.EnsureOperator(ctx, func(token string) error { first = token; return nil })
	if err != nil || first != "" {
		return first, err
	}
	token, err := st.Accounts.CreateToken(ctx, admin, "belfry admin-token", core.FullScope, time.Time{})
	return token.GetToken(), err
}
