package manage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/belfry-scheduler/belfry/pkg/client"
	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"
	"github.com/belfry-scheduler/belfry/services/cmd/belfry/internal/cli/console"
)

// LoginCommand is `belfry login`.
type LoginCommand struct {
	console.Connection
	NoBrowser bool `help:"Print a link for a browser on any machine, and ask for the code that it shows."`
}

// Run carries out the command.
func (c *LoginCommand) Run(ctx context.Context, streams *console.IO) error {
	login, err := c.Login()
	if err != nil {
		return err
	}
	previous, _ := console.ReadLogin() // One that cannot be read is replaced.
	if c.Server+c.DataDir == "" && previous.Token != "" {
		login = previous
	}
	out, verifier := console.Printer{IO: streams, JSON: c.JSON}, oauth2.GenerateVerifier()
	if login.Token = strings.TrimSpace(c.Token); login.Token == "" {
		if login.Token, err = c.fetchCode(ctx, out, login, verifier); err != nil {
			return err
		}
	}
	signedIn, err := callAs(login, func(api *client.Client) (*pb.SignInResponse, error) {
		return pb.NewSignInServiceClient(api.Conn()).SignIn(ctx, &pb.SignInRequest{Verifier: verifier})
	})
	if err != nil {
		return err
	}
	login.Token = signedIn.Token
	if err := login.Keep(); err != nil {
		return err
	}
	me, err := callAs(login, func(api *client.Client) (*pb.User, error) { return api.Account.GetMe(ctx, &pb.GetMeRequest{}) })
	if err != nil {
		return err
	}
	if err := signOut(ctx, previous); err != nil {
		out.Notef("The sign-in that this one replaces could not be ended, and lasts until it expires.")
	}
	return out.Confirm(me, "Signed in as %s.", console.OneLine(me.Name))
}

// fetchCode has a signed-in browser vouch for this command line. The code is of no use without the verifier.
func (c *LoginCommand) fetchCode(ctx context.Context, out console.Printer, anonymous console.Login, verifier string) (string, error) {
	options, err := callAs(anonymous, func(api *client.Client) (*pb.SignInOptions, error) {
		return pb.NewSignInServiceClient(api.Conn()).GetSignInOptions(ctx, &pb.GetSignInOptionsRequest{})
	})
	if err != nil {
		return "", err
	}
	page, err := url.Parse(options.LoginUrl)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" {
		return "", errors.New("the server's --public-url is not the address of a web page")
	}
	query := url.Values{"challenge": {oauth2.S256ChallengeFromVerifier(verifier)}}
	if c.NoBrowser {
		page.RawQuery = query.Encode()
		fmt.Fprintf(out.Err, "Open this in a browser:\n%s\n", page)
		code, err := console.ReadSecret(ctx, out.IO, "The code that it shows")
		return strings.TrimSpace(code), err
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	query.Set("port", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	query.Set("state", rand.Text())
	page.RawQuery = query.Encode()
	fmt.Fprintf(out.Err, "Go on in your browser. If none opens on this machine, use --no-browser.\n%s\n", page)
	openBrowser(page.String())
	returned, err := awaitBrowser(ctx, listener)
	if err != nil {
		return "", err
	}
	answer, err := url.ParseQuery(returned)
	if err != nil || answer.Get("state") != query.Get("state") {
		return "", errors.New("the browser came back from another sign-in: try again")
	}
	return answer.Get("code"), nil
}

// openBrowser does its best. The link has been printed too.
func openBrowser(link string) {
	opener := exec.Command("xdg-open", link)
	if runtime.GOOS == "darwin" {
		opener = exec.Command("open", link)
	}
	go func() { _ = opener.Run() }()
}

func callAs[Answer any](login console.Login, call func(*client.Client) (*Answer, error)) (*Answer, error) {
	api, err := login.Dial()
	if err != nil {
		return nil, err
	}
	defer api.Close()
	return call(api)
}

// signOut ends a login at its server, unless it has ended already.
func signOut(ctx context.Context, login console.Login) error {
	if login.Token == "" {
		return nil
	}
	_, err := callAs(login, func(api *client.Client) (*emptypb.Empty, error) {
		return pb.NewSignInServiceClient(api.Conn()).SignOut(ctx, &pb.SignOutRequest{})
	})
	if status.Code(err) == codes.Unauthenticated {
		return nil
	}
	return err
}

// LogoutCommand is `belfry logout`.
type LogoutCommand struct{}

// Run carries out the command.
func (*LogoutCommand) Run(ctx context.Context, streams *console.IO) error {
	login, err := console.ReadLogin()
	if err != nil {
		return err
	}
	if login.Token == "" {
		fmt.Fprintln(streams.Out, "You are not signed in.")
		return nil
	}
	if err := console.ForgetLogin(); err != nil {
		return err
	}
	if err := signOut(ctx, login); err != nil {
		return fmt.Errorf("the token is deleted here, but could not be revoked, so revoke it under Settings, Tokens: %w", err)
	}
	fmt.Fprintln(streams.Out, "Signed out.")
	return nil
}
