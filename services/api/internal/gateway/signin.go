package gateway

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/belfry-scheduler/belfry/services/api/internal/web"
	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/store"
)

const (
	signInPath  = "/sign-in"
	landingPath = "/craft/v1/tasks"
	tokenCookie = "belfry_token"
)

var (
	sameOrigin     = http.NewCrossOriginProtection()
	errOtherOrigin = fault.Forbidden("a page from another origin cannot use this browser's sign-in")
)

// SignInLink returns the URL at which a browser on this machine can spend a code.
func SignInLink(addr net.Addr, secure bool, code string) string {
	link := url.URL{Scheme: "http", Host: addr.String(), Path: signInPath, RawQuery: url.Values{"code": {code}}.Encode()}
	if secure {
		link.Scheme = "https"
	}
	if net.ParseIP(link.Hostname()).IsUnspecified() {
		link.Host = net.JoinHostPort("localhost", link.Port())
	}
	return link.String()
}

func (cfg Config) mountApp(mux *http.ServeMux) {
	mux.Handle("GET /{$}", http.RedirectHandler(landingPath, http.StatusSeeOther))
	mux.Handle("GET /static/", web.Assets())
	mux.HandleFunc("GET /craft/", appPage)
	mux.HandleFunc("GET "+signInPath, cfg.signInByLink)
	mux.HandleFunc("POST "+signInPath, cfg.signInByToken)
	mux.HandleFunc("POST /sign-out", cfg.signOut)
}

// appPage spares a visitor a page whose first call would be refused. The page itself is no secret.
func appPage(w http.ResponseWriter, r *http.Request) {
	if _, err := credentials(r); err != nil {
		http.Redirect(w, r, signInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		return
	}
	web.Page(w, r)
}

func (cfg Config) signInByLink(w http.ResponseWriter, r *http.Request) {
	// A link checker's HEAD must not use the link up.
	if r.Method == http.MethodHead || !r.URL.Query().Has("code") {
		web.Page(w, r)
		return
	}
	token, err := cfg.SpendLink(r.Context(), r.URL.Query().Get("code"))
	switch {
	case err == nil:
		setCookie(w, r, token, store.SignInLifetime)
		http.Redirect(w, r, landingPath, http.StatusSeeOther)
	case fault.Is(err, codes.Unauthenticated) && strings.Contains(r.Header.Get("Accept"), "text/html"):
		http.Redirect(w, r, signInPath+"?link=spent", http.StatusSeeOther)
	default:
		cfg.refuseSignIn(w, err)
	}
}

// signInByToken takes the token in a header, which no other origin's page can set.
func (cfg Config) signInByToken(w http.ResponseWriter, r *http.Request) {
	token, err := cfg.SignIn(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil {
		cfg.refuseSignIn(w, err)
		return
	}
	setCookie(w, r, token, store.SignInLifetime)
	w.WriteHeader(http.StatusNoContent)
}

func (cfg Config) signOut(w http.ResponseWriter, r *http.Request) {
	if sameOrigin.Check(r) != nil {
		writeError(w, errOtherOrigin)
		return
	}
	if cookie, err := r.Cookie(tokenCookie); err == nil {
		if err := cfg.SignOut(r.Context(), cookie.Value); err != nil {
			cfg.refuseSignIn(w, err)
			return
		}
	}
	setCookie(w, r, "", -time.Second)
	w.WriteHeader(http.StatusNoContent)
}

func (cfg Config) refuseSignIn(w http.ResponseWriter, err error) {
	if !fault.Is(err, codes.Unauthenticated) {
		cfg.Log.Error("signing in or out", "error", err)
	}
	writeError(w, err)
}

func setCookie(w http.ResponseWriter, r *http.Request, token string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: tokenCookie, Value: token, Path: "/", MaxAge: int(lifetime / time.Second),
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
