"""Second factors: passkeys, an authenticator app and recovery codes, stored as django-allauth does."""
