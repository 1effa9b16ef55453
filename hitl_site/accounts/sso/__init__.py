"""Single sign-on through one OpenID Connect provider."""
