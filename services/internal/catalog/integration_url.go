package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/belfry-scheduler/belfry/services/internal/postgres/dbgen"
	"github.com/belfry-scheduler/belfry/services/internal/vault"
)

// Hidden is shown in place of each part of a URL that may hold a key. Such a URL is sealed.
const Hidden = "***"

const minPathKeyBytes = 16

// ShownURL returns an integration's URL as answers show it: without its query, and without the parts of its path that look like keys.
func ShownURL(whole string) string {
	base, _, hasQuery := strings.Cut(whole, "?")
	parts := strings.Split(base, "/")
	// The first three are the scheme, nothing, and the host.
	for i := 3; i < len(parts); i++ {
		if looksLikeKey(parts[i]) {
			parts[i] = Hidden
		}
	}
	shown := strings.Join(parts, "/")
	if hasQuery {
		shown += "?" + Hidden
	}
	return shown
}

// looksLikeKey reports whether a part of a path is long, and more than words in lower case.
func looksLikeKey(part string) bool {
	if unescaped, err := url.PathUnescape(part); err == nil {
		part = unescaped
	}
	return len(part) >= minPathKeyBytes && strings.ContainsFunc(part, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) })
}

// storedURL returns what is kept of a URL in the clear. If a part is hidden, a digest follows as
// the fragment, which a URL does not otherwise have, so that another key is another destination.
func storedURL(id uuid.UUID, whole string) string {
	shown := ShownURL(whole)
	if shown == whole {
		return whole
	}
	return fmt.Sprintf("%s#%x", shown, sha256.Sum256([]byte(id.String()+whole)))
}

// SealURLs seals the URLs with keys in their paths that an earlier release stored in the clear.
func (s *Store) SealURLs(ctx context.Context, v vault.Vault) error {
	return s.db.Tx(ctx, func(q *dbgen.Queries) error {
		rows, err := q.LockIntegrationsWithClearURLs(ctx)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := sealURL(ctx, q, v, row); err != nil {
				return err
			}
		}
		return nil
	})
}

func sealURL(ctx context.Context, q *dbgen.Queries, v vault.Vault, row dbgen.Integration) error {
	integration := integrationOf(row)
	if integration.exposedURL == "" {
		return nil
	}
	whole, err := integration.Open(ctx, v)
	if err != nil {
		return err
	}
	p := dbgen.UpdateIntegrationParams{ID: row.ID, Disabled: row.Disabled}
	if p.Spec, p.Sealed, err = split(ctx, v, row.ID, whole); err == nil {
		_, err = q.UpdateIntegration(ctx, p)
	}
	return err
}
