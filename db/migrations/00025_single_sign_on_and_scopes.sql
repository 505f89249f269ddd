-- +goose Up
-- Who a user is at an OpenID Connect provider.
CREATE TABLE identities (
    issuer         text    NOT NULL,
    subject        text    NOT NULL,
    user_id        uuid    NOT NULL REFERENCES users,
    -- An admin made the link, so the user needs no group to get in.
    invited        boolean NOT NULL,
    admin_by_group boolean NOT NULL DEFAULT false,
    -- Whatever was signed in through the provider works until then. Each single sign-on moves it.
    vouched_until  timestamptz,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);

-- Groups take back only what groups gave.
ALTER TABLE team_members ADD COLUMN by_group boolean NOT NULL DEFAULT false;

ALTER TABLE tokens ADD COLUMN scope text NOT NULL DEFAULT 'full' CHECK (scope IN ('full', 'read', 'run')),
                   ADD COLUMN task_ids uuid[] CHECK ((task_ids IS NOT NULL) = (scope = 'run')),
                   -- Of a link for the command line: the S256 challenge of the verifier that must come with it.
                   ADD COLUMN challenge text NOT NULL DEFAULT '';
