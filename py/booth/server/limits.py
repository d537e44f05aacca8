"""The gateway's sizes and times."""

import os

from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from booth.server.errors import SetupError
from booth.wire.errors import describe

MB = 1024 * 1024


class PublicLimits(BaseModel, frozen=True, extra="forbid"):
    """For people from outside: anonymous visitors, and those with a widget's identity token."""

    body_bytes: PositiveInt = 256 * 1024
    visitor_runs_at_once: PositiveInt = 2
    visitor_runs_a_minute: PositiveInt = 15
    visitor_runs_a_day: PositiveInt = 150
    address_runs_at_once: PositiveInt = 8
    address_runs_a_minute: PositiveInt = 40
    address_runs_a_day: PositiveInt = 400
    address_requests_a_minute: PositiveInt = 600
    runs_a_day: PositiveInt = 5000


class Limits(BaseModel, frozen=True, extra="forbid"):
    body_bytes: PositiveInt = 64 * MB
    refusal_bytes: PositiveInt = 1 * MB
    log_bytes: PositiveInt = 256 * MB
    embedded_bytes: PositiveInt = 512 * MB
    disk_bytes: PositiveInt = 4096 * MB
    history_bytes: PositiveInt = 1024 * MB
    conversations: PositiveInt = 10_000
    runs_per_visitor: PositiveInt = 16
    runs: PositiveInt = 2000
    heartbeat_seconds: PositiveFloat = 5
    abandoned_seconds: PositiveFloat = 30 * 60
    keep_seconds: PositiveFloat = 24 * 60 * 60
    model_silence_seconds: PositiveFloat = 120
    session_seconds: PositiveInt = 12 * 60 * 60  # of a sign-in through OpenID
    public: PublicLimits = PublicLimits()


def limits_from_environment() -> Limits:
    try:
        return Limits.model_validate_json(os.environ.get("BOOTH_LIMITS") or "{}")
    except ValidationError as error:
        raise SetupError(f"BOOTH_LIMITS: {describe(error)}") from None
