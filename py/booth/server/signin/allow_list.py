"""Who, of those that an OpenID provider knows, may enter."""

import re
from collections.abc import Mapping
from typing import Any

from booth.server.errors import SetupError

type Claims = Mapping[str, Any]

FORMS = "ann@example.com, @example.com, CLAIM=VALUE, or * for all whom the provider knows"


class AllowList:
    def __init__(self, text: str) -> None:
        self._rules = [rule for each in text.split(",") if (rule := each.strip())]
        # No default: with a provider such as Google, "all" is the whole world.
        if not self._rules:
            raise SetupError(f"--oidc needs BOOTH_OIDC_ALLOW, to say who may enter: {FORMS}.")
        for rule in self._rules:
            # `@$DOMAIN` with the variable unset must not match those who have no address.
            if rule != "*" and not re.fullmatch(r".*[@=].*[^@=]|.+=.+=", rule):
                raise SetupError(f"BOOTH_OIDC_ALLOW: {rule} is none of {FORMS}.")

    def admits(self, claims: Claims) -> bool:
        return any(_matches(rule, claims) for rule in self._rules)


def _matches(rule: str, claims: Claims) -> bool:
    name, is_claim, value = rule.partition("=")
    if is_claim and name != "email":
        held = claims.get(name, [])
        return value in map(str, held if isinstance(held, list) else [held])
    # Many providers let anyone type any address. Amazon Cognito sends this claim as text.
    is_verified = claims.get("email_verified") in (True, "true")
    email = str(claims.get("email", "")) if is_verified else ""
    # Not str.lower(), which turns the Kelvin sign into a k.
    email = email.encode().lower().decode()
    forms = (email, "@" + email.rpartition("@")[2]) if email else ()
    return rule == "*" or (value or rule).lower() in forms
