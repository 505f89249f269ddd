package taskspec

import (
	"regexp"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

const maxSecretsPerTask = 200

var secretName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$`)

// CheckSecretName refuses what cannot name a secret. It does not quote it, in case it is the value, given by mistake.
func CheckSecretName(field, name string) error {
	if !secretName.MatchString(name) {
		return fault.Invalid(field, "a secret's name has 1 to 200 letters, digits, _, . and -, and starts with neither . nor -")
	}
	return nil
}

func checkSecretNames(field string, names []string) error {
	if len(names) > maxSecretsPerTask {
		return fault.Invalid(field, "must name at most %d secrets, not %d", maxSecretsPerTask, len(names))
	}
	for _, name := range names {
		if err := CheckSecretName(field, name); err != nil {
			return err
		}
	}
	return nil
}
