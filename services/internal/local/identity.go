package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/belfry-scheduler/belfry/services/internal/text"
)

// account is a user and group of the operating system.
type account struct{ uid, gid uint32 }

// identity is a way to run PostgreSQL, which refuses to run as root.
// The zero value runs it as ourselves.
type identity struct {
	name    string
	owner   *account // who must own the data, if that needs seeing to
	attr    syscall.SysProcAttr
	prepare func() error // changes the thread that starts the program
}

// chooseIdentity returns the least privileged identity that can reach both the
// cluster and the binaries. It loosens no directory's permissions.
func chooseIdentity(ctx context.Context, c *cluster, bin string) (identity, error) {
	if os.Geteuid() != 0 {
		return identity{}, nil
	}
	acct, err := serverAccount(c.data())
	if err != nil {
		return identity{}, err
	}
	var failures []error
	for _, id := range rootIdentities(acct) {
		err := id.probe(ctx, c.dir, bin)
		if err == nil {
			return id, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", id.name, err))
	}
	if ctx.Err() != nil {
		return identity{}, ctx.Err()
	}
	return identity{}, fmt.Errorf("the server refuses to run as root, and user %d cannot reach %s and %s: "+
		"run Belfry as an ordinary user, or %s\n%w", acct.uid, c.dir, bin, useOwnServer, errors.Join(failures...))
}

// serverAccount prefers whoever owns the data, so that one start under sudo
// does not take a user's database away from them.
func serverAccount(data string) (account, error) {
	if owner, err := ownerOf(data); err == nil && owner.uid != 0 {
		return owner, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return account{uint32(uid), uint32(gid)}, nil
		}
	}
	return account{}, errors.New("the server refuses to run as root, and there is no postgres or nobody account: " +
		"add one, run Belfry as an ordinary user, or " + useOwnServer)
}

func ownerOf(path string) (account, error) {
	info, err := os.Stat(path)
	if err != nil {
		return account{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return account{stat.Uid, stat.Gid}, nil
}

func (a account) identity() identity {
	return identity{
		name:  "as that user",
		owner: &a,
		attr:  syscall.SysProcAttr{Credential: &syscall.Credential{Uid: a.uid, Gid: a.gid}},
	}
}

func (id identity) probe(ctx context.Context, dir, bin string) error {
	output := &text.Tail{Keep: maxTailBytes}
	cmd := shell(ctx, `cd "$1" && exec "$2" --version`, dir, filepath.Join(bin, "postgres"))
	cmd.Stderr = output
	if err := id.start(cmd); err != nil {
		return err
	}
	if err := cmd.Wait(); err != nil {
		return withOutput(err, output)
	}
	return nil
}

// start starts cmd as id, in a process group of its own.
func (id identity) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &id.attr
	cmd.SysProcAttr.Setpgid = true
	if id.prepare == nil {
		return cmd.Start()
	}
	started := make(chan error)
	go func() {
		// Never unlocked, so that the runtime discards the changed thread.
		runtime.LockOSThread()
		if err := id.prepare(); err != nil {
			started <- err
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

// own hands the tree at dir to the identity's owner, as after a restore by root.
func (id identity) own(dir string) error {
	if id.owner == nil {
		return nil
	}
	current, err := ownerOf(dir)
	if err != nil || current.uid == id.owner.uid {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	uid, gid := int(id.owner.uid), int(id.owner.gid)
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, uid, gid)
	})
	if err != nil {
		return fmt.Errorf("hand %s to user %d: %w", dir, uid, err)
	}
	// The top comes last, so that an interrupted walk is done again.
	return os.Chown(dir, uid, gid)
}
