"""What the agent asks of the person: approvals, and forms made from a schema."""

from booth.chat.backends import agno
from booth.chat.backends.registry import asker_of
from booth.chat.forms import ALLOW_BY_DEFAULT, DENY_BY_DEFAULT, WHOLE, Field, Form, form_of
from booth.chat.items import Call, Signal
from booth.chat.thread import Question
from booth.markup import Box, Markup, Node, box, h
from booth.view.controls import button, disclosure
from booth.view.handles import handle_of
from booth.view.scene import Scene
from booth.view.values import as_text, indented, listing, pretty
from booth.view.words import Words
from booth.wire.events import Interrupt
from booth.wire.tolerance import Json


def has_expired(question: Question, now: float) -> bool:
    return question.decision == "expired" or (not question.decision and 0 < question.expires <= now)


def question_card(question: Question, call: Call | None, rank: str, scene: Scene) -> Box:
    """`rank` is such as "1 / 2", where there are several."""
    t, form, handle = scene.t, form_of(question), handle_of(question.interrupt["id"])
    is_approval = bool(form.consent or form.free)
    title = t("Approval needed") if is_approval else t("The agent has a question")
    expired = has_expired(question, scene.now)
    is_open = not expired and not question.decision
    left = t.elapsed(question.expires - scene.now + 0.999) if is_open and question.expires else ""
    head = box(
        "div",
        "head",
        h("b", title if is_open else _verdict("expired" if expired else question.decision, t)),
        h("span", rank),
        h("span", left and t("Expires in {time}", time=left), class_="countdown"),
        class_="card-head",
    )
    body = [*_subject(question, call, form, is_open, scene)]
    if is_open:
        body += _inputs(form, t)
        if complaint := scene.complaints.get(handle):
            body.append(
                box("p", "complaint", h("span", complaint), class_="complaint", role="alert")
            )
        yes, no = (t("Allow"), t("Deny")) if is_approval else (t("Submit"), t("Decline"))
        # Allow is no submit button: Enter, pressed after typing a reason to deny, must not allow.
        accept = (
            button(yes, "accept", "primary") if is_approval else h("button", yes, class_="primary")
        )
        why = t("Reason, if you deny")
        reason = h("input", name="reason", aria_label=why, placeholder=why) if form.reason else None
        body.append(box("div", "buttons", reason, button(no, "refuse"), accept, class_="buttons"))
    elif question.decision:
        body += _said(form, question.payload, t)
    elif question.channel != "held":
        hint = h("span", t("Nothing was allowed."), class_="hint")
        body.append(box("div", "buttons", hint, button(t("Continue"), "refuse"), class_="buttons"))
    return box(
        "form",
        f"question {handle}",
        head,
        *body,
        class_="card question" if is_open else "card question settled",
        aria_label=f"{title} {rank}".strip(),
        data_key=handle,
        data_submit=None if is_approval else "accept",
    )


def answer_record(signal: Signal, t: Words) -> Box:
    """What stays of a question that was about no call. An import may put anything in it."""
    record = signal.value if isinstance(signal.value, dict) else {}
    schema, asked = record.get("schema"), as_text(record.get("asked"))
    interrupt: Interrupt = {"id": "", "reason": ""}
    if isinstance(schema, dict):
        interrupt["responseSchema"] = schema
    return box(
        "div",
        signal.key,
        h("div", h("b", _verdict(as_text(record.get("decision")), t)), class_="card-head"),
        h("p", asked) if asked else None,
        _details(record.get("details"), t),
        *_said(form_of(Question(interrupt, "resume")), record.get("answer"), t),
        class_="card question settled",
    )


def _verdict(decision: str, t: Words) -> str:
    return {
        "allowed": t("Allowed"),
        "denied": t("Denied"),
        "answered": t("Answered"),
        "dismissed": t("Declined"),
        "expired": t("Expired"),
    }.get(decision, "")


def _said(form: Form, answer: Json, t: Words) -> list[Node]:
    """What the person filled in, beyond a plain yes or no."""
    if form.consent == WHOLE or answer is None or (form.free and answer is False):
        return []
    labels = {field.name: _label_of(field, t) for field in form.fields}
    labels |= {form.reason: t("Reason"), "editedArgs": t("As you edited them")}
    given = answer if isinstance(answer, dict) and WHOLE not in labels else {WHOLE: answer}
    rows = [
        (
            h("dt", labels.get(name, t("Your answer") if name == WHOLE else name)),
            h("dd", _plain(value, t)),
        )
        for name, value in given.items()
        if name != (form.consent or (form.free and "approved"))
    ]
    return [h("dl", rows, class_="said")] if rows else []


def _plain(value: Json, t: Words) -> str:
    if isinstance(value, bool):
        return t("Yes") if value else t("No")
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _subject(
    question: Question, call: Call | None, form: Form, is_open: bool, scene: Scene
) -> list[Node | None]:
    """Each part has a key, so that a part that comes or goes does not disturb what was typed."""
    t, interrupt = scene.t, question.interrupt
    details = _details(asker_of(question).details(question), t)
    message = interrupt.get("message") or ("" if call or details else interrupt["reason"])
    nodes: list[Node | None] = [_paragraph("message", message), details]
    if is_open:
        nodes.append(_paragraph("advice", _advice(question, t), "hint"))
    if not call:
        return nodes
    key, arguments = f"edit {handle_of(interrupt['id'])}", indented(str(call.arguments))
    editing = is_open and scene.opened.get(key, False)
    label = t("Undo edits") if editing else t("Edit arguments")
    toggle = disclosure(key, editing, "quiet", label) if is_open and form.editable else None
    nodes.append(box("div", "subject", h("code", call.name), toggle, class_="subject"))
    if editing:
        rows = min(arguments.count("\n") + 1, 12)
        field = h("textarea", arguments, name="arguments", aria_label=t("Arguments"), rows=rows)
        nodes.append(box("div", "editor", field, class_="json"))
    elif arguments:
        nodes.append(listing("arguments", arguments, t("Arguments")))
    return nodes


def _paragraph(key: str, text: str, style: str | None = None) -> Box | None:
    return box("p", key, h("span", text), class_=style) if text else None


def _details(details: Json, t: Words) -> Box | None:
    if isinstance(details, str):
        return _paragraph("details", details)
    return None if details is None else listing("details", pretty(details), t("Details"))


def _advice(question: Question, t: Words) -> str:
    if question.is_repeated:
        return t("Your earlier answer may have reached the agent, so this may already have run.")
    return {
        agno.INPUT: t("This tool needs values from you. Add them below, as JSON."),
        agno.EXTERNAL: t("The agent does not run this tool itself. Enter its result."),
    }.get(question.interrupt["reason"], "")


def _inputs(form: Form, t: Words) -> list[Node]:
    fields = [_field(field, t) for field in form.fields]
    if form.free:
        fields += [
            h("p", t("The agent did not say what answer it expects."), class_="hint"),
            _labelled(t("Sent if you allow"), h("input", name="allow", value=ALLOW_BY_DEFAULT)),
            _labelled(t("Sent if you deny"), h("input", name="deny", value=DENY_BY_DEFAULT)),
        ]
    return [box("div", "fields", *fields, class_="fields")] if fields else []


def _labelled(label: str, control: Markup, about: str = "", required: bool = False) -> Markup:
    name = h("span", label, class_="required" if required else None)
    return h("label", name, control, h("small", about) if about else None)


def _label_of(field: Field, t: Words) -> str:
    untitled = t("Your answer") if field.name == WHOLE else field.name
    return as_text(field.schema.get("title")) or untitled


def _field(field: Field, t: Words) -> Markup:
    schema, name, label = field.schema, f"field:{field.name}", _label_of(field, t)
    about, default = as_text(schema.get("description")), schema.get("default")
    common = {"name": name, "required": field.required}
    if field.kind == "boolean":
        tick = h("input", type="checkbox", name=name, checked=default is True)
        return h(
            "label", tick, h("span", label), h("small", about) if about else None, class_="tick"
        )
    if field.kind == "choices":
        chosen = default if isinstance(default, list) else []
        ticks = (
            h(
                "label",
                h("input", type="checkbox", name=name, value=at, checked=option in chosen),
                as_text(option),
                class_="tick",
            )
            for at, option in enumerate(field.options)
        )
        return h("fieldset", h("legend", label), ticks)
    if field.kind == "choice":
        options = (
            h("option", as_text(option), value=at, selected=option == default)
            for at, option in enumerate(field.options)
        )
        control = h("select", h("option", t("Choose…"), value=""), options, **common)
    elif field.kind == "json":
        control = h("textarea", "" if default is None else pretty(default), class_="json", **common)
    elif field.kind == "text":
        kinds = {"email": "email", "uri": "url", "date": "date"}
        control = h(
            "input",
            type=kinds.get(as_text(schema.get("format")), "text"),
            value=default,
            minlength=schema.get("minLength"),
            maxlength=schema.get("maxLength"),
            **common,
        )
    else:
        limits = {"min": schema.get("minimum"), "max": schema.get("maximum")}
        step = 1 if field.kind == "integer" else "any"
        control = h("input", type="number", value=default, step=step, **limits, **common)
    return _labelled(label, control, about, field.required)
