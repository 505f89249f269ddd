package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

const settingsHeader = "# Each line is NAME=value, as in the environment of `belfry up`. After an edit, run `belfry service install`.\n"

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	exportWord   = regexp.MustCompile(`^export\s+`)
)

// Settings are variables of the environment.
type Settings map[string]string

// ReadSettings returns those in dir, which are none if it has no such file.
func ReadSettings(dir string) (Settings, error) {
	path := filepath.Join(dir, SettingsFile)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings, err := ParseSettings(string(text))
	if err != nil {
		return nil, fault.Invalid(path, "%v", err)
	}
	return settings, nil
}

// ParseSettings reads lines of NAME=value. It takes a value as it stands, apart from the spaces and one pair of quotes around it.
func ParseSettings(text string) (Settings, error) {
	settings := Settings{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, found := strings.Cut(line, "=")
		if name = strings.TrimSpace(exportWord.ReplaceAllString(name, "")); !found || !variableName.MatchString(name) || strings.Contains(value, "\x00") {
			// The line may hold a secret, so it is not quoted.
			return nil, fmt.Errorf("line %d must look like NAME=value", i+1)
		}
		settings[name] = unquote(value)
	}
	return settings, nil
}

func unquote(value string) string {
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}

func (s Settings) text() (string, error) {
	var text strings.Builder
	text.WriteString(settingsHeader)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		value := s[name]
		if !variableName.MatchString(name) || strings.Contains(value, "\n") {
			return "", fault.Invalid(name, "cannot be stored: a setting has a plain name, and a value of one line")
		}
		if unquote(value) != value {
			value = "'" + value + "'"
		}
		fmt.Fprintf(&text, "%s=%s\n", name, value)
	}
	return text.String(), nil
}

// Write replaces the settings in dir, in a file that only its owner reads.
func (s Settings) Write(dir string) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	return vault.WriteText(filepath.Join(dir, SettingsFile), text)
}

// Export puts the settings in this process's environment.
func (s Settings) Export() error {
	for name, value := range s {
		if err := os.Setenv(name, value); err != nil {
			return fault.Invalid(name, "%v", err)
		}
	}
	return nil
}
