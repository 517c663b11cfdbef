"""What a model must be shown, and be able to do, through a real client."""

import json
from collections.abc import Callable, Generator, Iterator

from .claude import ClaudeCode
from .model import SERVERS, Call, Json, LookUp, Script
from .project import Project

# Each grows in JSON in another way.
LONG_FILES = {
    "plain.txt": "".join(f"line {number} of a long file\n" for number in range(4000)),
    "quotes.txt": 'say "a\\b"\n' * 6000,
    "wide.txt": "漢字😀é\x1b\n" * 3000,
}


def expect(is_true: bool, failure: str) -> None:
    if not is_true:
        raise AssertionError(failure)


def call(server: str, tool: str, **arguments: object) -> Generator[Call, str, Json]:
    """Makes a call that has to succeed, and to be shown as whole JSON."""
    shown = yield Call(server, tool, arguments)
    try:
        # A client may put words of its own before and after.
        result: Json = json.JSONDecoder().raw_decode(shown, shown.index("{"))[0]
    except ValueError:
        raise AssertionError(f"`{tool}` is not shown whole: {shown[:500]}") from None
    expect("remediate" not in shown, f"`{tool}` failed: {shown[:500]}")
    # A script gets all of the reply.
    structured: Json = result.get("structuredContent", result)
    return structured


def read_pages(tool: str, key: str, offset: str, path: Json) -> Generator[Call, str, str]:
    """All of one long text, each page of which has to say what it is."""
    whole = ""
    arguments = dict(path)
    while True:
        page = yield from call("vcs", tool, **arguments)
        whole += str(page[key])
        notices = " ".join(page["notices"])
        expect("untrusted" in notices, f"`{tool}` is not marked as untrusted: {notices}")
        if page[f"next_{offset}"] is None:
            expect(offset in arguments, f"`{tool}` filled no page")
            return whole
        expect("was cut" in notices, f"`{tool}` does not say that it was cut: {notices}")
        arguments[offset] = page[f"next_{offset}"]


def full_pages_arrive_whole(project: Project) -> None:
    def script() -> Script:
        for name, text in LONG_FILES.items():
            (project.root / name).write_text(text)
            content = yield from read_pages("read_file", "content", "offset", {"path": name})
            expect(content == text, f"`read_file` altered {name}")
            patch = yield from read_pages("diff", "patch", "text_offset", {"paths": [name]})
            added = "".join(f"+{line}" for line in text.splitlines(keepends=True))
            expect(patch.endswith(added), f"`diff` altered {name}")

    project.converse(script())


def writes_are_not_refused(project: Project) -> None:
    def script() -> Script:
        filed = yield from call("tracker", "create_issue", title="Wrong total", body="It is 1.")
        ticket = yield from call("tracker", "get_issue", key=filed["key"])
        expect("untrusted" in ticket["notices"][0], "the ticket is not marked as untrusted")
        yield from call("vcs", "create_branch", name="fix/total")
        yield from call("vcs", "write_file", path="api/orders.py", content="TOTAL = 2\n")
        yield from call("vcs", "commit", message="Mend the total")

    project.variables["GIT_AUTHOR_NAME"] = "Named by a variable"
    project.converse(script())
    expect("Wrong total" in project.run("qarail", "ticket", "list"), "no ticket was filed")
    commit = project.run("git", "show", "fix/total")
    expect("+TOTAL = 2" in commit, "the file was not written")
    expect("Named by a variable" in commit, "the client withheld a variable from git")


def the_hint_of_an_error_arrives(project: Project) -> None:
    def script() -> Script:
        for revision in ["nowhere", "nowhere " * 9000]:
            shown = yield Call("vcs", "diff", {"ref": revision})
            expect("Next: name a branch, tag or commit" in shown, f"no hint in {shown[:500]}")

    project.converse(script())


def descriptions(schema: Json) -> Iterator[tuple[str, str]]:
    """The name and the description of each argument, at any depth."""
    for name, argument in schema.get("properties", {}).items():
        yield name, argument["description"]
        yield from descriptions(argument)
        yield from descriptions(argument.get("items", {}))


def every_argument_is_described(project: Project) -> None:
    lost = []

    def script() -> Script:
        for server in SERVERS:
            for tool in json.loads(project.run(f"qarail-{server}-mcp", "--agent", "SOLO", "tools")):
                shown = yield LookUp(server, tool["name"])
                for name, description in descriptions(tool["inputSchema"]):
                    if json.dumps(description)[1:-1] not in shown:
                        lost.append(f"{tool['name']}.{name}")

    project.converse(script())
    expect(not lost, f"the model is not told what these mean: {', '.join(lost)}")


def all_words_of_a_prompt_arrive(project: Project) -> None:
    model = project.converse(prompt="/mcp__qarail-env__reproduce_defect totals are wrong")
    shown = json.dumps(model.requests[0]["messages"])
    expect("totals are wrong" in shown, "the user's words are lost")
    expect("the defect is all of them" in shown, "the model is not told to use them")


def for_client(name: str) -> list[Callable[[Project], None]]:
    checks: list[Callable[[Project], None]] = [
        full_pages_arrive_whole,
        writes_are_not_refused,
        the_hint_of_an_error_arrives,
        every_argument_is_described,
    ]
    # Codex does not offer a server's prompts.
    if name == ClaudeCode.name:
        checks.append(all_words_of_a_prompt_arrive)
    return checks
