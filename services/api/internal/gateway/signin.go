package gateway

import (
	"net"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	signInPath  = "/sign-in"
	landingPath = "/api/build/scheduled-tasks"
	tokenCookie = "belfry_token"
)

var sameOrigin = http.NewCrossOriginProtection()

// SignInLink returns the URL at which a browser on this machine can spend a code.
func SignInLink(addr net.Addr, code string) string {
	link := url.URL{Scheme: "http", Host: addr.String(), Path: signInPath, RawQuery: url.Values{"code": {code}}.Encode()}
	if net.ParseIP(link.Hostname()).IsUnspecified() {
		link.Host = net.JoinHostPort("localhost", link.Port())
	}
	return link.String()
}

func (cfg Config) signIn(w http.ResponseWriter, r *http.Request) {
	// A link checker's HEAD must not use the link up.
	if r.Method == http.MethodHead {
		return
	}
	token, err := cfg.SpendLink(r.Context(), r.URL.Query().Get("code"))
	if err != nil {
		if !fault.Is(err, codes.Unauthenticated) {
			cfg.Log.Error("signing in", "error", err)
		}
		writeError(w, err)
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: tokenCookie, Value: token, Path: "/", MaxAge: int(store.SignInLifetime / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
	http.Redirect(w, r, landingPath, http.StatusSeeOther)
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
		return "", fault.Forbidden("a page from another origin cannot use this browser's sign-in")
	}
	return "Bearer " + cookie.Value, nil
}
