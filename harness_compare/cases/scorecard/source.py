"""What can be counted in a harness's source, whether or not it runs."""

import ast
import io
from collections.abc import Iterator

import pygount

_STEERING = {
    "role",
    "goal",
    "backstory",
    "instruction",
    "instructions",
    "description",
    "tool_description",
    "expected_output",
    "prompt",
    "system_prompt",
    "system_message",
}
_SPEAKERS = {"system", "developer", "user", "assistant", "tool"}


def code_lines(files: dict[str, str]) -> int:
    """Lines with code or a string literal: no blanks, comments, docstrings or lone brackets."""
    return sum(
        pygount.SourceAnalysis.from_file(name, "", file_handle=io.StringIO(text)).source_count
        for name, text in files.items()
    )


def prose_places(files: dict[str, str]) -> int:
    """Steering arguments whose words are the harness's own and not the shared prompts."""
    total = 0
    for text in files.values():
        tree = ast.parse(text)
        constants = {
            target.id: statement.value
            for statement in tree.body
            if isinstance(statement, ast.Assign)
            for target in statement.targets
            if isinstance(target, ast.Name)
        }
        total += sum(_has_own_words(value, constants) for value in _steering_values(tree))
    return total


def _steering_values(tree: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in _STEERING:
            yield node.value
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and key.value in _STEERING:
                    yield value


def _has_own_words(value: ast.AST, constants: dict[str, ast.expr]) -> bool:
    match value:
        case ast.Constant(value=str(text)):
            return text not in _SPEAKERS and any(map(str.isalpha, text))
        case ast.Name(id=name) if name in constants:
            others = {key: known for key, known in constants.items() if key != name}
            return _has_own_words(constants[name], others)
        case ast.Subscript():
            return False
    return any(_has_own_words(child, constants) for child in ast.iter_child_nodes(value))
