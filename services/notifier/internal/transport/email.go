package transport

import (
	"context"
	"errors"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// ErrNoMailServer says what to set.
var ErrNoMailServer = fault.Conflict("the notifier has no mail server: give it --smtp-url and --smtp-from")

// A MailServer is where e-mail is handed in. The zero MailServer is none.
type MailServer struct {
	host, from string
	options    []mail.Option
}

// NewMailServer reads the notifier's flags, which may both be empty.
func NewMailServer(address, from string) (MailServer, error) {
	if address+from == "" {
		return MailServer{}, nil
	}
	if _, err := netmail.ParseAddress(from); err != nil {
		return MailServer{}, fault.Invalid("--smtp-from", "must be an e-mail address")
	}
	malformed := fault.Invalid("--smtp-url", "must look like smtp://USER:PASSWORD@HOST:587 (STARTTLS), smtps://… (TLS) or smtp+plain://HOST:25")
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return MailServer{}, malformed
	}
	server := MailServer{host: u.Hostname(), from: from}
	var port int
	switch u.Scheme {
	case "smtp":
		server.options, port = []mail.Option{mail.WithTLSPolicy(mail.TLSMandatory)}, mail.DefaultPortTLS
	case "smtps":
		server.options, port = []mail.Option{mail.WithSSL()}, mail.DefaultPortSSL
	case "smtp+plain":
		server.options, port = []mail.Option{mail.WithTLSPolicy(mail.NoTLS)}, mail.DefaultPort
	default:
		return MailServer{}, malformed
	}
	if u.Port() != "" {
		port, _ = strconv.Atoi(u.Port())
	}
	server.options = append(server.options, mail.WithPort(port))
	if password, given := u.User.Password(); given {
		server.options = append(server.options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	if _, err := mail.NewClient(server.host, server.options...); err != nil {
		return MailServer{}, malformed
	}
	return server, nil
}

// Configured reports whether there is a server.
func (s MailServer) Configured() bool { return s.host != "" }

// Email sends plain text to one address.
type Email struct {
	Server MailServer
	To     string
}

// Send implements Transport.
func (e Email) Send(ctx context.Context, m Message) error {
	if !e.Server.Configured() {
		return ErrNoMailServer
	}
	letter := mail.NewMsg()
	if err := errors.Join(letter.From(e.Server.from), letter.To(e.To)); err != nil {
		return permanentError{err}
	}
	letter.Subject(strings.Join(strings.Fields(m.Title), " "))
	letter.SetMessageIDWithValue(m.ID + "@belfry.invalid")
	letter.SetDateWithValue(m.At)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, strings.TrimSpace(m.Detail+"\n\n"+m.Link)+"\n")

	client, err := mail.NewClient(e.Server.host, e.Server.options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, letter)
	}
	// A server that took the letter and then dropped the connection must not be sent it again.
	if letter.IsDelivered() {
		return nil
	}
	if refused, ok := errors.AsType[*mail.SendError](err); ok && refused.ErrorCode() >= 500 {
		return permanentError{err}
	}
	return err
}
