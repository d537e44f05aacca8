"""The identity token with which a widget's host page says who is signed in to it."""

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import OctKey

from booth.server.errors import refusal
from booth.server.visitors import User
from booth.wire.gateway import LOGIN_CODE

LEEWAY = 30  # seconds by which two servers' clocks may differ


def user_of(token: str, secret: str) -> User:
    required = jwt.JWTClaimsRegistry(
        leeway=LEEWAY, sub={"essential": True}, exp={"essential": True}
    )
    try:
        claims = jwt.decode(token, OctKey.import_key(secret), algorithms=["HS256"]).claims
        required.validate(claims)
    except (JoseError, ValueError) as error:
        message = f"The identity token was not accepted ({error})."
        raise refusal(401, message, "Sign in to this site again.", code=LOGIN_CODE) from None
    return User(claims["sub"], str(claims.get("name") or ""))
