package gateway

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	pb "github.com/belfry-scheduler/belfry/pkg/gen/belfry/v1"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/api/internal/web"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const (
	signInPath  = "/sign-in"
	appPath     = "/craft/v1"
	landingPath = appPath + "/tasks"
	tokenCookie = "belfry_token"
)

var (
	sameOrigin     = http.NewCrossOriginProtection()
	errOtherOrigin = fault.Forbidden("a page from another origin cannot use this browser's sign-in")
)

// SignInLink returns the URL at which a browser on this machine can spend a code.
func SignInLink(addr net.Addr, secure bool, code string) string {
	return BaseURL(addr, secure) + signInPath + "?" + url.Values{"code": {code}}.Encode()
}

// SignInOptions returns where people sign in to the api that they reach at baseURL.
func SignInOptions(baseURL string, singleSignOn bool) *pb.SignInOptions {
	options := &pb.SignInOptions{LoginUrl: baseURL + appPath + "/login"}
	if singleSignOn {
		options.SsoUrl = baseURL + singleSignOnPath
	}
	return options
}

// BaseURL returns where this machine reaches a server that listens at addr.
func BaseURL(addr net.Addr, secure bool) string {
	link := url.URL{Scheme: "http", Host: addr.String()}
	if secure {
		link.Scheme = "https"
	}
	if net.ParseIP(link.Hostname()).IsUnspecified() {
		link.Host = net.JoinHostPort("localhost", link.Port())
	}
	return link.String()
}

func (cfg Config) mountApp(mux *http.ServeMux, conn *grpc.ClientConn) {
	routes := signInRoutes{cfg, pb.NewSignInServiceClient(conn)}
	mux.Handle("GET /{$}", http.RedirectHandler(landingPath, http.StatusSeeOther))
	mux.Handle("GET /static/", web.Assets())
	mux.HandleFunc("GET /craft/", appPage)
	mux.Handle("GET "+signInPath, rawHandler(routes.byLink))
	mux.Handle("POST "+signInPath, rawHandler(routes.byToken))
	mux.Handle("POST /sign-out", rawHandler(routes.signOut))
	cfg.mountSingleSignOn(mux)
}

// appPage spares a visitor a page whose first call would be refused. The page itself is no secret.
func appPage(w http.ResponseWriter, r *http.Request) {
	if _, err := credentials(r); err != nil {
		http.Redirect(w, r, signInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		return
	}
	web.Page(w, r)
}

type signInRoutes struct {
	Config
	client pb.SignInServiceClient
}

// signIn trades a token or a link's code for the browser's cookie.
func (s signInRoutes) signIn(w http.ResponseWriter, r *http.Request, secret string, linkOnly bool) error {
	if err := s.admitWith(w, r, "Bearer "+secret); err != nil {
		return err
	}
	answer, err := s.client.SignIn(outgoing(r, "Bearer "+strings.TrimSpace(secret)), &pb.SignInRequest{LinkOnly: linkOnly})
	if err == nil {
		setCookie(w, r, tokenCookie, "/", answer.Token, accounts.SignInLifetime)
	}
	return err
}

func (s signInRoutes) byLink(w http.ResponseWriter, r *http.Request) error {
	// A link checker's HEAD must not use the link up.
	if r.Method == http.MethodHead || !r.URL.Query().Has("code") {
		web.Page(w, r)
		return nil
	}
	switch err := s.signIn(w, r, r.URL.Query().Get("code"), true); {
	case err == nil:
		http.Redirect(w, r, landingPath, http.StatusSeeOther)
	case status.Code(err) != codes.Unauthenticated:
		return err
	case wantsPage(r):
		http.Redirect(w, r, signInPath+"?link=spent", http.StatusSeeOther)
	default:
		return fault.Unauthenticated("the sign-in link was already used, or has expired")
	}
	return nil
}

// byToken takes the token in a header, which no other origin's page can set.
func (s signInRoutes) byToken(w http.ResponseWriter, r *http.Request) error {
	err := s.signIn(w, r, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), false)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s signInRoutes) signOut(w http.ResponseWriter, r *http.Request) error {
	if sameOrigin.Check(r) != nil {
		return errOtherOrigin
	}
	if cookie, err := r.Cookie(tokenCookie); err == nil {
		if err = s.admitWith(w, r, "Bearer "+cookie.Value); err == nil {
			_, err = s.client.SignOut(outgoing(r, "Bearer "+cookie.Value), &pb.SignOutRequest{})
		}
		if err != nil && status.Code(err) != codes.Unauthenticated {
			return err
		}
	}
	setCookie(w, r, tokenCookie, "/", "", -time.Second)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

func setCookie(w http.ResponseWriter, r *http.Request, name, path, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: int(lifetime / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// credentials returns the Authorization header that a request has, or that its cookie stands for.
func credentials(r *http.Request) (string, error) {
	if header := r.Header.Get("Authorization"); header != "" {
		return header, nil
	}
	cookie, err := r.Cookie(tokenCookie)
	if err != nil {
		return "", fault.Unauthenticated("send an API token in the header Authorization: Bearer TOKEN")
	}
	// A browser adds the cookie whichever page asked, and SameSite does not tell ports apart.
	if sameOrigin.Check(r) != nil {
		return "", errOtherOrigin
	}
	return "Bearer " + cookie.Value, nil
}
