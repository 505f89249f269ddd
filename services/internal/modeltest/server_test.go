package modeltest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/services/internal/modeltest"
)

const (
	openAI    = "/v1/chat/completions"
	anthropic = "/v1/messages"
	hello     = `{"role":"user","content":"hello"}`
)

func post(t *testing.T, s *modeltest.Server, path, messages string) (int, string) {
	t.Helper()
	request := `{"model":"m","stream":true,"max_tokens":1,"messages":[` + messages + `]}`
	resp, err := http.Post(s.URL()+path, "application/json", strings.NewReader(request))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(body)
}

func TestRefusesWhatTheVendorWould(t *testing.T) {
	t.Parallel()
	const (
		call    = `,{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		result  = `,{"role":"tool","tool_call_id":"a","content":"ok"}`
		use     = `,{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]}`
		useDone = `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}`
	)
	s := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{} })
	for _, tc := range []struct{ path, messages, want string }{
		{openAI, ``, "messages are required"},
		{openAI, hello + call, "no result"},
		{openAI, hello + call + "," + hello + result, "no result"},
		{openAI, hello + result, "answers no call"},
		{openAI, hello + call + result + result, "answers no call"},
		{openAI, hello + `,{"role":"assistant"}`, "content is required"},
		{anthropic, hello + use + "," + hello, "no result"},
		{anthropic, hello + useDone, "answers no call"},
		{anthropic, hello + use + useDone + use + useDone, "repeated"},
		{anthropic, hello + strings.Replace(use, "{}", `"text"`, 1) + useDone, "an object"},
		{anthropic, `{"role":"user","content":[{"type":"text","text":" "}]}`, "text block is empty"},
		{anthropic, `{"role":"user","content":[]}`, "content is empty"},
		{anthropic, `{"role":"system","content":"hello"}`, "cannot have"},
	} {
		if status, body := post(t, s, tc.path, tc.messages); status != http.StatusBadRequest || !strings.Contains(body, tc.want) {
			t.Errorf("%s %s\n= %d %s, want 400 with %q", tc.path, tc.messages, status, body, tc.want)
		}
	}
	if n := len(s.Requests()); n != 0 {
		t.Errorf("the script saw %d refused requests", n)
	}
}

func TestSendsTextInChunksWithItsBytesIntact(t *testing.T) {
	t.Parallel()
	s := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "ab\x00cd\xffghi"} })
	for _, path := range []string{openAI, anthropic} {
		_, body := post(t, s, path, hello)
		for _, chunk := range []string{`"ab\u0000c"`, "\"d\xffgh\"", `"i"`} {
			if !strings.Contains(body, chunk) {
				t.Errorf("%s: no chunk %q in %q", path, chunk, body)
			}
		}
	}
}

func TestCleanupEndsAHeldResponse(t *testing.T) {
	t.Parallel()
	var body io.ReadCloser
	t.Cleanup(func() {
		defer body.Close()
		if _, err := io.ReadAll(body); err == nil {
			t.Error("the held response ended as if it were whole")
		}
	})
	s := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Hold: make(chan struct{})} })
	request := strings.NewReader(`{"model":"m","stream":true,"messages":[` + hello + `]}`)
	resp, err := http.Post(s.URL()+openAI, "application/json", request) //nolint:bodyclose // closed after the server is
	if err != nil {
		t.Fatal(err)
	}
	body = resp.Body
}
