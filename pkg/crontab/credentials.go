package crontab

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	secretName = regexp.MustCompile(`(?i)PASSW(OR)?D|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|APIKEY|(^|_)(PASS|KEY|PW)($|_)|(_PWD|_AUTH|_PAT)$|(DB|SQL|PG|FTP|SSH|SMTP)(PASS|PWD?)$`)
	placeName  = regexp.MustCompile(`(?i)_?(FILE|PATH|DIR)$`)
	// notSecret is a switch, or a path such as that of a key.
	notSecret = regexp.MustCompile(`(?i)^(|0|1|true|false|on|off|yes|no|-.*|(~|\$HOME|\.|/(etc|home|root|var|opt|srv|usr|run|tmp|mnt))/.*)$`)
)

// LooksSecret reports whether a variable is named like one that holds a secret, and not like one that says where a secret is.
func LooksSecret(name string) bool {
	return secretName.MatchString(name) && !placeName.MatchString(name)
}

var (
	// namedValue is what comes before the value of a variable, an option or a URL's parameter.
	namedValue = regexp.MustCompile(`([\w.-]+)=|\s(--?[A-Za-z][\w-]+)\s+`)
	// takesValue leaves out options such as --no-password and --password-stdin.
	takesValue = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|key)$`)
	isSwitch   = regexp.MustCompile(`^--?(no|ask|skip|with|use)-`)
	// passwordOptions end where the password of a program's own short option starts.
	passwordOptions = []*regexp.Regexp{
		afterOption(`mysql\w*|mariadb[\w-]*|7z[ar]?|rar`, `-p`),
		afterOption(`mongo\w*|docker login`, `-p\s*`),
		regexp.MustCompile(`\bsshpass\s+-p\s*`),
		afterOption(`redis-cli`, `-a\s+`),
		afterOption(`ldap\w+`, `-w\s*`),
		afterOption(`ipmitool|mosquitto_\w+|sqlcmd|zip`, `-P\s*`), //nolint:misspell // The broker is spelled so.
		afterOption(`curl|lftp|smbclient`, `(?:-[A-Za-z]*[uU]\s*|--user[\s=]+)['"]?[^\s:,%'"]*[:,%]`),
		afterOption(`curl`, `(?:-b\s*|--cookie[\s=]+|-H\s*['"][Cc]ookie:\s*)['"]?[\w.-]+=`),
		afterOption(`etcdctl`, `--user[\s=]+['"]?[^\s:'"]*:`),
		afterOption(`influx`, `-t\s+`),
		regexp.MustCompile(`\b(?:sqlplus|expdp|impdp|rman target)\s+(?:-\w+\s+)*['"]?\w+/`),
		afterOption(`openssl`, `(?:-k\s+|-pass(?:in|out)?\s+['"]?pass:)`),
	}
	// nestedValue is a value inside quotation marks, which may hold a command for another shell.
	nestedValue = regexp.MustCompile(`^('[^']*'|"[^"]*"|[^\s'";&|<>]+)`)
	// credentials have the secret, if what they match holds one, as their group.
	credentials = []*regexp.Regexp{
		regexp.MustCompile(`://[^\s/:@'"]*:([^\s/'"]+)@`),
		regexp.MustCompile(`https?://([\w-]{20,})@`),
		regexp.MustCompile(`(?i)[?&](?:auth|pwd|sig|(?:x-amz-)?signature|jwt|appid)=([^\s&'";|<>]+)`),
		regexp.MustCompile(`\becho\s+['"]?([^\s'"|]+)['"]?\s*\|\s*sudo\s+-S`),
		// Of two words after "Authorization:", either may be the secret, unless the first is a known scheme or quotes show that both are the header.
		regexp.MustCompile(`(?i)` + withScheme + `([^\s'"]{6,})`),
		regexp.MustCompile(`(?i)['"]` + withScheme + `[^\s'"]{6,}['"]|(?:authorization|[\w-]*(?:token|key|secret)): *(?:(?:bearer|basic|token|bot|oauth|ssws|[a-z]*key) +)?([^\s'"]{6,})`),
		regexp.MustCompile(`(?i)"[\w-]*(?:password|secret|token|api[_-]?key|authorization)\\?": *\\?"([^"\\]+)`),
		regexp.MustCompile(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|hc-ping\.com)/([\w/-]{16,})`),
		regexp.MustCompile(`(?:/api/push|/api/v1/heartbeat|nosnch\.in|cronitor\.link/p)/(\w{10,})`),
		regexp.MustCompile(`api\.telegram\.org/bot([\w:-]+)`),
		regexp.MustCompile(`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-|sk_live_|AKIA)[\w-]{16,})`),
	}
)

const withScheme = `authorization: +[a-z-]{1,20} +`

func afterOption(programs, option string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + programs + `)(?:\s[^|;&]*?)??\s` + option)
}

// A credential is the bytes [from, to) of a command, and what the shell makes of them.
type credential struct {
	from, to int
	value    string
}

// findCredentials returns what looks like a credential and is written out in a command, in order.
func findCredentials(command string, scanned []shellByte) (found []credential) {
	var places []credential
	valueAt := func(from int) {
		to := from
		if scanned[from].quote != 0 {
			to += len(nestedValue.FindString(command[from:]))
		} else {
			to += slices.IndexFunc(scanned[from:], func(b shellByte) bool { return b.ends })
		}
		places = append(places, credential{from: from, to: to})
	}
	for _, m := range namedValue.FindAllStringSubmatchIndex(command, -1) {
		name := strings.Trim(command[m[0]:m[1]], "= \t")
		if LooksSecret(strings.ReplaceAll(name, "-", "_")) && !isSwitch.MatchString(name) && (m[2] >= 0 || takesValue.MatchString(name)) {
			valueAt(m[1])
		}
	}
	for _, option := range passwordOptions {
		for _, m := range option.FindAllStringIndex(command, -1) {
			valueAt(m[1])
		}
	}
	for _, pattern := range credentials {
		for _, m := range pattern.FindAllStringSubmatchIndex(command, -1) {
			if m[2] >= 0 {
				places = append(places, credential{from: m[2], to: m[3]})
			}
		}
	}
	slices.SortFunc(places, func(a, b credential) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	for _, c := range places {
		if len(found) > 0 && c.from < found[len(found)-1].to {
			continue
		}
		if c.value = literal(command[c.from:c.to], scanned[c.from:c.to]); !notSecret.MatchString(c.value) {
			found = append(found, c)
		}
	}
	return found
}

// literal returns what the shell makes of a part of a word, or "" if that is not known before it runs.
func literal(text string, scanned []shellByte) string {
	var value []byte
	for i, b := range scanned {
		// A last backslash belongs to what follows.
		if b.expands || b.ends || b.syntax && text[i:] == `\` {
			return ""
		} else if !b.syntax {
			value = append(value, text[i])
		}
	}
	return string(value)
}

// holdsCredential reports whether a text that no shell reads, such as a variable's value, has a credential in it.
func holdsCredential(text string) bool { return len(findInText(" "+text)) > 0 }

// MaskCredentials puts mask in the place of whatever looks like a credential in a text, such as a command or a URL.
func MaskCredentials(text, mask string) string {
	var masked strings.Builder
	text, done := " "+text, 1
	for _, c := range findInText(text) {
		masked.WriteString(text[done:c.from] + mask)
		done = c.to
	}
	return masked.String() + text[done:]
}

// findInText needs a space before the text, as an option has.
func findInText(text string) []credential {
	return findCredentials(text, slices.Repeat([]shellByte{{quote: '\''}}, len(text)+1))
}

// hideCredentials puts a variable in the place of each credential of a command. The shell gives its programs the same arguments as before.
func hideCredentials(command string, variableFor func(value string) string) string {
	var hidden strings.Builder
	scanned, done := scanShell(command), 0
	for _, c := range findCredentials(command, scanned) {
		// A variable is substituted whole only inside double quotes, so the command changes to those, and back.
		before := map[byte]string{0: `"`, '\'': `'"`}[scanned[c.from].quote]
		after := map[byte]string{0: `"`, '\'': `"'`}[scanned[c.to].quote]
		hidden.WriteString(command[done:c.from] + before + "${" + variableFor(c.value) + "}" + after)
		done = c.to
	}
	return hidden.String() + command[done:]
}
