package gateway

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/services/api/internal/sso"
	"github.com/belfry-scheduler/belfry/services/internal/accounts"
)

const (
	singleSignOnPath = signInPath + "/sso"
	// CallbackPath is where the provider sends the browser back to.
	CallbackPath = singleSignOnPath + "/callback"

	attemptCookie   = "belfry_sso"
	attemptLifetime = 15 * time.Minute
	maxNextBytes    = 1000
)

// failures has the status of each way in which a sign-in can fail, and its name for the sign-in page, which shows no text from a URL.
var failures = []struct {
	err    error
	name   string
	status int
}{
	{sso.ErrUnreachable, "unreachable", http.StatusServiceUnavailable},
	{sso.ErrWrongState, "state", http.StatusUnauthorized},
	{sso.ErrDeclined, "declined", http.StatusUnauthorized},
	{sso.ErrUnverified, "unverified", http.StatusUnauthorized},
	{accounts.ErrNotAdmitted, "not_admitted", http.StatusForbidden},
	{accounts.ErrDeactivated, "deactivated", http.StatusForbidden},
}

func (cfg Config) mountSingleSignOn(mux *http.ServeMux) {
	mux.Handle("GET "+signInPath+"/options", cfg.anonymous(func(w http.ResponseWriter, _ *http.Request) error { return writeMessage(w, cfg.SignInOptions) }))
	if cfg.SSO != nil {
		mux.Handle("GET "+singleSignOnPath, cfg.anonymous(cfg.beginSingleSignOn))
		mux.Handle("GET "+CallbackPath, cfg.anonymous(cfg.finishSingleSignOn))
	}
}

// anonymous serves a route that needs no credential, at a limited rate for each address.
func (cfg Config) anonymous(handle rawHandler) rawHandler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := cfg.Server.AdmitAnonymous(r.Context(), r.RemoteAddr); err != nil {
			return err
		}
		return handle(w, r)
	}
}

func (cfg Config) beginSingleSignOn(w http.ResponseWriter, r *http.Request) error {
	page, attempt, err := cfg.SSO.Begin(r.Context())
	if err != nil {
		return cfg.failSingleSignOn(w, r, err)
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {withinApp(r.URL.Query().Get("next"))}}
	setCookie(w, r, attemptCookie, singleSignOnPath, kept.Encode(), attemptLifetime)
	http.Redirect(w, r, page, http.StatusSeeOther)
	return nil
}

func (cfg Config) finishSingleSignOn(w http.ResponseWriter, r *http.Request) error {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // What cannot be read fails as a wrong state.
	}
	token, err := cfg.SSO.Finish(r.Context(), sso.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}, r.URL.Query())
	// A stray answer must not end the attempt that is under way.
	if !errors.Is(err, sso.ErrWrongState) {
		setCookie(w, r, attemptCookie, singleSignOnPath, "", -time.Second)
	}
	if err != nil {
		return cfg.failSingleSignOn(w, r, err)
	}
	setCookie(w, r, tokenCookie, "/", token, accounts.SingleSignOnLifetime)
	http.Redirect(w, r, withinApp(kept.Get("next")), http.StatusSeeOther)
	return nil
}

// withinApp keeps a sign-in from ending anywhere but on a page of the web app.
func withinApp(next string) string {
	if !strings.HasPrefix(next, appPath+"/") || len(next) > maxNextBytes || strings.Contains(next, `\`) || strings.Contains(next, "..") {
		return landingPath
	}
	return next
}

// failSingleSignOn logs the cause, and tells the visitor only its kind.
func (cfg Config) failSingleSignOn(w http.ResponseWriter, r *http.Request, cause error) error {
	cfg.Log.WarnContext(r.Context(), "a single sign-on failed", "error", cause)
	name, refusal := "failed", refuse(http.StatusInternalServerError, "the sign-in failed: the server's log has the cause")
	for _, failure := range failures {
		if errors.Is(cause, failure.err) {
			name, refusal = failure.name, refuse(failure.status, "%v", failure.err)
		}
	}
	if !wantsPage(r) {
		return refusal
	}
	http.Redirect(w, r, signInPath+"?sso="+name, http.StatusSeeOther)
	return nil
}
