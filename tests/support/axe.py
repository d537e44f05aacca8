"""axe-core, the accessibility checker."""

from pathlib import Path

from support import programs

# Every default rule, and WCAG 2.2's one, which is off by default.
_RUN = """async () => {
    const options = {resultTypes: ["violations"], rules: {"target-size": {enabled: true}}};
    return (await axe.run(options)).violations.flatMap((rule) =>
        rule.nodes.map((node) => `${rule.id}: ${node.target} ${node.failureSummary}`));
}"""


def axe_script():
    return Path(programs.axe()).read_text("utf-8")


def violations(page):
    """In both colour schemes, on a page that was opened with `axe_script()`."""
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found += [f"{scheme} {each}" for each in page.evaluate(_RUN)]
    return found
