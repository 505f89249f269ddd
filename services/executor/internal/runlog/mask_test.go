package runlog

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2", "a hunter2 b hunter", "a *** b hunter"},
		{"hunter2\n", "[hunter2]", "[***]"},
		{"abab", "xabababy", "x***y"},
		{"hunter2", `100% of C:\hunter & a+b \`, `100% of C:\hunter & a+b \`},
		{`pa"ss\`, `"pa\"ss\\"`, `"***"`},
		{"{\n  \"key\": \"value\"\n}", "{}\t\"key\": \"value\"", "{}\t***"},
		{"p@ss w/rd", "postgres://me:p%40ss%20w%2frd@db, p%2540ss+w/rd", "postgres://me:***@db, ***"},
		{"é<😀", `"\u00E9\u003c\ud83d\ude00" "\\u00e9<\\ud83d\\ude00" $'\303\251<😀'`, `"***" "***" $'***'`},
		{"it's $5", `+ echo 'it'\''s $5' it\'s\ \$5 'it'"'"'s $5'`, `+ echo '***' *** '***'`},
		{"one  two\n\tthree", "[one two three]", "[***]"},
		{"hunter2", "aHVudGVyMg== aHVudGVyMgo= bWU6aHVu\ndGVyMg==", "*** *** bWU6***"},
		{"postgres://me:p%40ss@db/shop", "bad password p@ss for me", "bad password *** for me"},
		{`{"model":"local","options":{"apiKey":"sk-12345"}}`, "local refused sk-12345", "local refused ***"},
	} {
		if got := NewMask(map[string]string{"s": c.secret}).Text(c.text); got != c.want {
			t.Errorf("%q in %q: got %q, want %q", c.secret, c.text, got, c.want)
		}
	}
}

func TestAnIntegrationsMaskSparesItsSettings(t *testing.T) {
	t.Parallel()
	mask := IntegrationMask("Token abc", "https://example.org/hooks/T0123456789ab/mcp", map[string]string{"PIN": "4711", "DEBUG": "1", "USE_AUTH": "true", "TZ": "UTC"})
	const text, want = "abc /hooks/T0123456789ab/mcp T0123456789ab 4711, 1 2 true UTC mcp", "*** /*** *** ***, 1 2 true UTC mcp"
	if got := mask.Text(text); got != want {
		t.Errorf("got %q", got)
	}
}

// checkSplits compares a stream with the same text in one piece.
func checkSplits(t *testing.T, mask Mask, text string, size int) {
	t.Helper()
	f := Stream{Mask: mask}
	var out []byte
	for piece := range slices.Chunk([]byte(text), size) {
		out = f.pass(out, piece, false)
	}
	if got, want := string(f.pass(out, nil, true)), mask.Text(text); got != want {
		t.Fatalf("%q, by %d: got %q, want %q", text, size, got, want)
	}
}

func TestEveryEncodingOfAnySecretIsHiddenWhereverItIsSplit(t *testing.T) {
	t.Parallel()
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON := func(s string) string { quoted, _ := json.Marshal(s); return inner(string(quoted)) }
	encoders := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString, asJSON,
		func(s string) string { return asJSON(asJSON(s)) },
		func(s string) string { return inner(strconv.QuoteToASCII(s)) },
		func(s string) string { return strings.ReplaceAll(s, "'", `'\''`) },
		func(s string) string { return strings.Join(strings.Fields(s), " ") },
		func(s string) string { return hex.EncodeToString([]byte(s)) },
		func(s string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(s))) },
		func(s string) string { return base64.URLEncoding.EncodeToString([]byte(s + "\n")) },
	}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aZ25un%+&;/\\\"' \t\n<$é€")
	for range 300 {
		middle := make([]rune, 4+random.IntN(12))
		for i := range middle {
			middle[i] = alphabet[random.IntN(len(alphabet))]
		}
		secret := "s" + string(middle) + "t"
		mask := NewMask(map[string]string{"s": secret})
		for _, encode := range encoders {
			text := "(" + encode(secret) + ")"
			if got := mask.Text(text); got != "(***)" {
				t.Fatalf("%q in %q: got %q", secret, text, got)
			}
			checkSplits(t, mask, text+text, 1+random.IntN(4))
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("abc", "bcd", "xabcdabx", uint8(1))
	f.Add("a b", `é\`, `a%20\tb &eacute;\\ \u00e9`, uint8(0))
	f.Fuzz(func(t *testing.T, a, b, text string, size uint8) {
		checkSplits(t, NewMask(map[string]string{"a": a, "b": b}), text, 1+int(size))
	})
}

func TestSettingsAreNotMasked(t *testing.T) {
	t.Parallel()
	settings := map[string]string{
		"NOTES": "/srv/documents", "ALLOWED_DIRS": "reports,invoices", "AWS_REGION": "eu-central-1", "NODE_ENV": "production",
		"API": "https://api.example.org/v1", "GOOGLE_APPLICATION_CREDENTIALS": t.TempDir(), "NO_PROXY": "localhost,127.0.0.1",
	}
	if masked := EnvSecrets(settings); len(masked) > 0 {
		t.Errorf("masked %v", masked)
	}
	secrets := map[string]string{
		"DB": "hunter2", "PASSWORD": "/etc/not-a-file", "PROJECT": "sk-0123456789abcdef", "HOOK_PATH": "/hooks/T0123456789ab", "DATABASE": "password=swordfish",
		"DSN": "postgres://me:pw@db/app", "HOOK": "https://example.org/hooks/abcdefgh", "FEED": "https://example.org/?k=abc", "PROXY": "me:pw@proxy:3128",
	}
	if masked := EnvSecrets(secrets); len(masked) != len(secrets) {
		t.Errorf("masked only %v", masked)
	}
}
