package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/belfry-scheduler/belfry/pkg/plugin"
	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
	"github.com/belfry-scheduler/belfry/services/systest"
	"github.com/belfry-scheduler/belfry/services/up"
)

const (
	waitLimit   = 45 * time.Second
	browserZone = "Europe/Berlin"
)

func TestMain(m *testing.M) { systest.Main(m) }

// A page is a browser of its own, on a Belfry of its own. Anything in its console fails the test.
type page struct {
	*systest.System
	t   *testing.T
	ctx context.Context
}

// open returns a page that is not signed in. The console may tell of answers with the statuses in refusals.
func open(t *testing.T, model func(modeltest.Request) modeltest.Response, refusals ...int) page {
	t.Helper()
	return openConfigured(t, model, func(c *up.Config) { c.Plugins = []plugin.Plugin{greeter} }, refusals...)
}

func openConfigured(t *testing.T, model func(modeltest.Request) modeltest.Response, configure func(*up.Config), refusals ...int) page {
	t.Helper()
	sys := systest.Start(t, systest.Options{Model: model, Configure: configure})
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	// This build has no windows of its own to draw, and takes half the time.
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	var watcher sync.WaitGroup
	t.Cleanup(func() { quit(); release(); watcher.Wait() })
	if _, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: browserZone}); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	console := chromedp.Console(ctx)
	watcher.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			expected := slices.ContainsFunc(refusals, func(status int) bool { return strings.Contains(message.Text, fmt.Sprint("status of ", status)) })
			if !expected && message.Type != "debug" {
				t.Errorf("console: %s (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	return page{sys, t, ctx}
}

// signedIn returns a page that followed the sign-in link.
func signedIn(t *testing.T, model func(modeltest.Request) modeltest.Response, refusals ...int) page {
	t.Helper()
	p := open(t, model, refusals...)
	p.do(chromedp.Navigate(p.SignInLink))
	p.sees("h1", "Tasks")
	return p
}

func id(testID string) string { return fmt.Sprintf("[data-testid=%q]", testID) }

// field selects the control for a field of the API.
func field(path string) string {
	return fmt.Sprintf("[data-path=%q] :is(input, select, textarea)", path)
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, waitLimit)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func (p page) visit(path string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.HTTP + "/craft/v1" + path))
}

// evaluate calls a JavaScript function in the page, and reports whether it returns something true.
// A promise is not awaited, and counts as true.
func (p page) evaluate(function string, args ...any) (bool, error) {
	encoded, _ := json.Marshal(append([]any{}, args...))
	return chromedp.Run(p.ctx, chromedp.Evaluate[bool](fmt.Sprintf("Boolean((%s)(...%s))", function, encoded)))
}

func (p page) until(function string, args ...any) {
	p.t.Helper()
	for deadline := time.Now().Add(waitLimit); ; time.Sleep(40 * time.Millisecond) {
		// It fails while the page is being replaced.
		done, err := p.evaluate(function, args...)
		if done {
			return
		} else if time.Now().After(deadline) {
			shown, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("location + '\\n' + document.body.innerText.slice(0, 3000)"))
			p.t.Fatalf("gave up on %s with %q (%v) at %s", function, args, err, shown)
		}
	}
}

// find is JavaScript for the first visible element that matches a selector and holds a text.
const find = `[...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && (e.textContent + e.ariaLabel).includes(text))`

func (p page) sees(selector, text string) {
	p.t.Helper()
	p.until(`(selector, text) => `+find, selector, text)
}

func (p page) lacks(selector string) {
	p.t.Helper()
	p.until(`(selector) => !document.querySelector(selector)`, selector)
}

// click waits for a control to be ready, and clicks it.
func (p page) click(selector, text string) {
	p.t.Helper()
	p.until(`(selector, text) => { const e = `+find+`; if (!e || e.disabled || e.closest("[aria-busy]")) return false; e.click(); return true }`, selector, text)
}

// fill types over what a control holds.
func (p page) fill(selector, value string) {
	p.t.Helper()
	p.until(`(selector, text) => { const e = `+find+`; e?.focus(); e?.select(); return e }`, selector, "")
	p.do(chromedp.KeyEvent(value))
}

func (p page) choose(selector, value string) {
	p.t.Helper()
	p.until(`(selector, text, value) => {
		const e = `+find+`;
		e.value = value;
		if (e.value !== value) return false;
		for (const name of ["input", "change"]) e.dispatchEvent(new Event(name, { bubbles: true }));
		return true;
	}`, selector, "", value)
}

// must runs a JavaScript function once, and fails the test unless it returns something true.
func (p page) must(what, function string, args ...any) {
	p.t.Helper()
	if ok, err := p.evaluate(function, args...); !ok {
		p.t.Fatalf("%s: it is not so (%v)", what, err)
	}
}

// holds waits for a control to have a value.
func (p page) holds(selector, value string) {
	p.t.Helper()
	p.until(`(selector, text, value) => `+find+`?.value === value`, selector, "", value)
}

// doubleClick presses the mouse twice at the place where a control first is, as slowly as people do.
func (p page) doubleClick(selector, text string) {
	p.t.Helper()
	p.until(`(selector, text) => {
		const e = `+find+`;
		if (!e || e.ariaBusy) return false;
		e.scrollIntoView({ block: "nearest" });
		const box = e.getBoundingClientRect();
		return (window.aim = [box.x + box.width / 2, box.y + box.height / 2]);
	}`, selector, text)
	aim, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64]("aim"))
	if err != nil {
		p.t.Fatal(err)
	}
	// The app goes by a click's own time, so a busy machine that delivers the second one late does not make it a new click.
	clickAt := func(at time.Time) chromedp.Action[chromedp.Void] {
		return chromedp.MouseClickXY(aim[0], aim[1], func(click *input.DispatchMouseEventParams) {
			click.Timestamp = input.TimeSinceEpoch(at.UnixMilli()) / 1000
		})
	}
	const gap = 150 * time.Millisecond
	first := time.Now()
	p.do(clickAt(first), chromedp.Sleep(gap), clickAt(first.Add(gap)))
}

// loseAnswer lets the next POST to a URL with this ending reach the server, and fails it in the page.
func (p page) loseAnswer(ending string) {
	p.t.Helper()
	p.must("losing an answer", `(ending) => {
		const real = fetch;
		return (window.fetch = async (url, init) => {
			const answer = await real(url, init);
			if (init.method !== "POST" || !url.endsWith(ending)) return answer;
			window.fetch = real;
			throw new TypeError("lost");
		});
	}`, ending)
}

// answerConfirms makes the page's questions get one answer. Each is kept in window.asked.
func (p page) answerConfirms(answer bool) {
	p.t.Helper()
	p.must("answering", `(answer) => (window.confirm = (question) => { window.asked = question; return answer })`, answer)
}

// paste puts text into a control as the clipboard would.
func (p page) paste(selector, pasted string) {
	p.t.Helper()
	p.until(`(selector, text, pasted) => {
		const e = `+find+`, clipboardData = new DataTransfer();
		e.focus();
		clipboardData.setData("text", pasted);
		e.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
		e.value = pasted;
		return e.dispatchEvent(new Event("input", { bubbles: true }));
	}`, selector, "", pasted)
}

// follow goes to a path as a link would, with no reload.
func (p page) follow(path string) {
	p.t.Helper()
	p.must("following a link", `(path) => import("/static/lib/router.js").then((router) => router.navigate(path))`, path)
	p.until(`(path) => location.href.endsWith(path)`, path)
}
