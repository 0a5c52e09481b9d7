"""Turning tree-sitter's tree into the statements of syntax.py.

The grammar can merge two lines into one command without any error, so the text between a command's words is
checked. If it holds a line break, a `;` is inserted there and the script is parsed again.
"""

import re
from itertools import pairwise

from tree_sitter import Node

from remit.classifier.shell import syntax
from remit.classifier.shell.grammar import hide_bytes, hide_escapes, parse_tree
from remit.classifier.shell.syntax import AndOr, Command, Pipeline, Sequence, Statement, Word
from remit.classifier.shell.words import HEREDOC, WordReader, concatenate
from remit.classifier.values import UNKNOWN
from remit.formats.regexes import regex
from remit_schemas import limits

_MAX_ATTEMPTS = 8
_RESERVED_CHARACTERS = regex("[\x00-\x05]")
# The most pieces that a word may come in. Joining each piece copies all the earlier ones.
_MAX_WORD_PARTS = 100
# A substitution within quotes is four levels deep in the tree.
_DEEPEST = 4 * limits.COMMAND_NESTING
_PLAIN_WORD = regex(rb" ([\w./=:@*+-]+)")
_NO_PARSE = "it does not parse as a shell command"
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_BLOCKS = {"program", "compound_statement", "do_group", "else_clause", "ERROR"}
_STATEMENTS = {
    *_SIMPLE,
    *("redirected_statement", "list", "pipeline", "subshell", "negated_command", "test_command"),
    *("if_statement", "case_statement", "for_statement", "c_style_for_statement", "while_statement"),
    *("function_definition", "compound_statement", "do_group"),
}


class _TooDeepError(Exception):
    pass


def parse_script(text: str, depth: int = 0) -> Statement:
    """Never raises: text that cannot be parsed becomes an `Unreadable` statement."""
    if len(text) > limits.COMMAND_CHARACTERS:
        return syntax.Unreadable(text, f"it passes the limit of {limits.COMMAND_CHARACTERS:,} characters")
    if _RESERVED_CHARACTERS.search(text):
        return syntax.Unreadable(text, "it holds a control character")
    source = text.encode(errors="replace")
    parser_input = hide_escapes(source)
    for _ in range(_MAX_ATTEMPTS):
        reader, root = _StatementReader(source, depth), parse_tree(parser_input)
        if root is None:
            return syntax.Unreadable(text, "it passes the limit on the work of parsing")
        try:
            script = reader.statements(root.children if root.type in _BLOCKS else [root])
        except _TooDeepError:
            return syntax.Unreadable(text, f"it is nested deeper than the limit of {limits.COMMAND_NESTING}")
        if reader.comparisons:
            parser_input = hide_bytes(parser_input, reader.comparisons)
        elif reader.line_ends:
            edges = list(pairwise([0, *sorted(reader.line_ends), len(source)]))
            source = b";".join(source[start:end] for start, end in edges)
            parser_input = b";".join(parser_input[start:end] for start, end in edges)
        elif root.has_error or reader.is_misread:
            break
        else:
            return script
    return Sequence([script, syntax.Unreadable(text, _NO_PARSE)])


class _StatementReader(WordReader):
    def __init__(self, source: bytes, depth: int) -> None:
        super().__init__(source)
        self.depth = depth
        self.line_ends: set[int] = set()
        # After `==` or `=~` in a plain command, the grammar takes the commands that follow for a pattern.
        self.comparisons: list[int] = []
        self.is_misread = False

    def script(self, text: str) -> Statement:
        return parse_script(text, self.depth + 1)

    def statements(self, nodes: list[Node]) -> Statement:
        self._descend()
        steps: list[Statement] = []
        for node in nodes:
            if node.type == "comment":
                self._check_comment(node)
            elif node.is_named:
                steps.append(self._statement(node))
            elif node.type == "&" and steps:
                steps[-1] = syntax.Subshell(steps[-1])
        self.depth -= 1
        return steps[0] if len(steps) == 1 else Sequence(steps)

    def inner(self, node: Node) -> Word:
        pieces: list[Word] = []
        pending = node.named_children[::-1]
        self._descend()
        while pending:
            child = pending.pop()
            if child.type in _STATEMENTS:
                pieces.append((syntax.Substitution(self._statement(child), True),))
            elif child.type.endswith("_expression"):
                pending += child.named_children[::-1]
            elif child.type == "comment":
                self.is_misread = True
            else:
                pieces.append(self.word(child))
        self.depth -= 1
        return concatenate(pieces)

    def word(self, node: Node, *, is_quoted: bool = False, is_start: bool = True) -> Word:
        self._descend()
        if node.type == "concatenation":
            # The grammar joins the words around an empty substitution, even across a line break.
            self.is_misread |= any(child.type == "``" for child in node.children)
        word = super().word(node, is_quoted=is_quoted, is_start=is_start)
        self.depth -= 1
        return word

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _TooDeepError

    def _check_comment(self, node: Node) -> None:
        self.is_misread |= self.source[max(node.start_byte - 1, 0) : node.start_byte] not in b" \t\n;&|("

    def _statement(self, node: Node) -> Statement:
        kind = node.type
        if node.start_byte == node.end_byte:
            return Sequence([])
        if kind in _SIMPLE:
            return self._extend(Command(self.text(node), [], [], []), node.children, node.start_byte)
        if kind in ("list", "redirected_statement"):
            return self._chain(node)
        if kind == "pipeline":
            return self._pipeline(node)
        if kind == "variable_assignment" or kind in _REDIRECTS:
            return self._extend(Command(self.text(node), [], [], []), [node], node.start_byte)
        return self._compound(node, kind, node.children)

    def _compound(self, node: Node, kind: str, children: list[Node]) -> Statement:
        if kind in _BLOCKS and children and children[0].type != "((":
            # The extra sequence keeps a pipe or redirection after `{ a && b; }` from applying to b alone.
            return Sequence([self.statements(children), Sequence([])])
        if kind == "subshell":
            return syntax.Subshell(self.statements(children))
        if kind == "negated_command":
            return Sequence([self.statements(children)])
        if kind in ("while_statement", "c_style_for_statement"):
            body = self.statements(children)
            is_plain = children[0].type == "while" and isinstance(body, Sequence) and len(body.steps) == 2
            return syntax.Loop(body, guard=body.steps[0] if is_plain and isinstance(body, Sequence) else None)
        if kind == "if_statement":
            return self._conditional(children)
        if kind == "case_statement":
            items = [child for child in children if child.type == "case_item"]
            subject = self.statements([child for child in children if child.type != "case_item"])
            branches = [self.statements(item.children) for item in items]
            return Sequence([subject, syntax.Choice([*branches, Sequence([])], self._matches(node, items))])
        if kind == "for_statement" and (name := node.child_by_field_name("variable")):
            values = self._extend(Command("", [], [], []), node.children_by_field_name("value"), None)
            words = values.words if isinstance(values, Command) else []
            listed = words or [(syntax.Variable("@", True),)]
            return syntax.Loop(self.statements(children[-1:]), self.text(name), listed)
        if kind == "function_definition" and (name := node.child_by_field_name("name")):
            parts = [child for child in node.named_children if child != name]
            body = self._redirected(self.statements(parts[:1]), parts[1:], None)
            return syntax.Function(self.text(name), body)
        if kind == "test_command" and children[0].type == "[":
            self._check_test(node)
        word = self.inner(node) if kind in _STATEMENTS else self.word(node)
        return Command(self.text(node), ["test", (syntax.Computed(word, UNKNOWN),)], [], [])

    def _matches(self, node: Node, items: list[Node]) -> list[Statement | syntax.Match]:
        subject = node.child_by_field_name("value")
        if subject is None or any(child.type in (";&", ";;&") for item in items for child in item.children):
            return []
        patterns = ([*map(self.text, item.children_by_field_name("value"))] for item in items)
        return [syntax.Match(self.text(subject), texts or ["$?"]) for texts in patterns]

    def _check_test(self, node: Node) -> None:
        """`[` is an ordinary command, which ends at an operator. The grammar reads on to the `]`."""
        pending = [node]
        while pending:
            parent = pending.pop()
            end = parent.start_byte
            for child in parent.children:
                between = self.source[end : child.start_byte].replace(b"\\\n", b"")
                self.is_misread |= b"\n" in between or child.type in ("&&", "||", "|", "&", ">", ">>", "<")
                end = child.end_byte
                if child.type.endswith("_expression"):
                    pending.append(child)

    def _conditional(self, children: list[Node]) -> Statement:
        clauses = [child for child in children if child.type in ("elif_clause", "else_clause")]
        groups = [[child for child in children if child not in clauses], *(c.children for c in clauses)]
        conditions: list[Statement] = []
        branches: list[Statement] = []
        for group in groups:
            then = next((index for index, child in enumerate(group) if child.type == "then"), 0)
            conditions.append(self.statements(group[:then]))
            branches.append(self.statements(group[then:]))
        if not clauses or clauses[-1].type != "else_clause":
            branches.append(Sequence([]))
        later = [syntax.Choice([condition, Sequence([])]) for condition in conditions[1:]]
        return Sequence([conditions[0], *later, syntax.Choice(branches, [*conditions])])

    def _pipeline(self, node: Node) -> Statement:
        result: Statement | None = None
        for child in node.named_children:
            step = self.statements([child])
            if child.type != "comment":
                result = step if result is None else _join_pipe(result, step)
        return result or Sequence([])

    def _chain(self, node: Node) -> Statement:
        """Lists and redirections nest to the left, as deep as the line is long, so this does not recurse."""
        later: list[tuple[str, list[Node]]] = []
        first: Node | None = node
        while first is not None and first.type in ("list", "redirected_statement"):
            children = first.children
            body = None if children[0].type in _REDIRECTS else children.pop(0)
            later.append((first.type, children))
            first = body
        result = self.statements([first]) if first else Command(self.text(node), [], [], [])
        end = first.end_byte if first else None
        for kind, children in reversed(later):
            if kind == "list":
                result = _join_and_or(result, children[0].type, self.statements(children[1:]))
            else:
                result = self._redirected(result, children, end)
            end = children[-1].end_byte
        return result

    def _redirected(self, body: Statement, nodes: list[Node], end: int | None) -> Statement:
        """The grammar puts a redirection on a whole list. The shell puts it on the last command."""
        if not nodes:
            return body
        if isinstance(body, AndOr):
            operator, last = body.steps.pop()
            return _join_and_or(body, operator, self._redirected(last, nodes, end))
        if isinstance(body, Pipeline):
            return _join_pipe(body, self._redirected(body.steps.pop(), nodes, end))
        if isinstance(body, Sequence) and len(body.steps) == 1:
            return Sequence([self._redirected(body.steps[0], nodes, end)])
        if isinstance(body, Command):
            return self._extend(body, nodes, end)
        bare = Command("", [], [], [])
        result = self._extend(bare, nodes, end, syntax.Redirected(body, bare.redirects))
        self.is_misread |= bool(bare.words)
        return result

    def _extend(
        self, command: Command, nodes: list[Node], end: int | None, whole: Statement | None = None
    ) -> Statement:
        """Adds words, assignments and redirections. A here-document's node holds the rest of its line."""
        result, source, words = whole or command, self.source, command.words
        word_end = None
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            kind, start = node.type, node.start_byte
            is_next_word = kind == "word" and end == start - 1 and self.depth < _DEEPEST
            if is_next_word and (plain := _PLAIN_WORD.fullmatch(source, start - 1, node.end_byte)):
                # Most words are such, and this is what the rest of the loop would make of them.
                words.append(plain[1].decode())
                end = word_end = plain.end()
                continue
            if kind == "comment":
                self._check_comment(node)
                self.line_ends.update([end] if end is not None and pending else [])
                end = None
                continue
            if end is not None and (source[end:start] != b" " or source[start : start + 1] in b"\n\r"):
                self._check_between(command, end, node)
            is_joined = word_end is not None and not source[word_end:start].replace(b"\\\n", b"")
            end, word_end = node.end_byte, None
            if kind == "heredoc_redirect":
                result = self._heredoc(node, command, result)
            elif kind in _REDIRECTS:
                end, arguments = self._redirect(node, command)
                pending += arguments[::-1]
            elif kind == "variable_assignment":
                command.assignments.append(self._assignment(node))
            elif kind in _STATEMENTS:
                result = Sequence([result, self._statement(node)])
            elif kind in ("==", "=~"):
                self.comparisons.append(start)
            else:
                is_wrapper = kind == "command_name" and node.child_count == 1
                word = self.word(node.children[0] if is_wrapper else node)
                if is_joined and isinstance(words[-1], tuple) and len(words[-1]) > _MAX_WORD_PARTS:
                    self.is_misread, is_joined = True, False
                words.append(concatenate([words.pop(), word]) if is_joined else word)
                word_end = end
        return result

    def _check_between(self, command: Command, end: int, node: Node) -> None:
        text = self.source[node.start_byte : node.end_byte]
        between = self.source[end : node.end_byte - len(text.lstrip())].replace(b"\\\n", b"")
        if b"\n" in between:
            self.line_ends.add(end)
        elif between.strip() == b"-":
            command.words.append("-")
        elif between.strip(b" \t\r\\"):
            self.is_misread = True

    def _assignment(self, node: Node) -> syntax.Assignment:
        name, operator, *values = node.children
        value = concatenate([self.word(child) for child in values])
        if name.type == "subscript":
            index = syntax.Computed(self.inner(name), UNKNOWN)
            return syntax.Assignment(self.text(name).partition("[")[0], concatenate([(index,), value]))
        return syntax.Assignment(self.text(name), value, operator.type == "+=")

    def _redirect(self, node: Node, command: Command) -> tuple[int, list[Node]]:
        """Adds a redirection. Returns its end, and the command's words that the grammar put inside it."""
        children = node.children
        operator, *rest = children[1:] if children[0].type == "file_descriptor" else children
        if operator.type in (">&-", "<&-") or not rest:
            return operator.end_byte, rest
        self._check_between(command, operator.end_byte, rest[0])
        targets = [rest.pop(0)]
        while rest and not self.source[targets[-1].end_byte : rest[0].start_byte].replace(b"\\\n", b""):
            targets.append(rest.pop(0))
        text = self.span(node.start_byte, targets[-1].end_byte)
        kind = "<<" if operator.type == "<<<" else operator.type
        target = concatenate([self.word(piece) for piece in targets])
        command.redirects.append(syntax.Redirect(kind, target, text))
        return targets[-1].end_byte, rest

    def _heredoc(self, node: Node, command: Command, result: Statement) -> Statement:
        parts = {child.type: child for child in node.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            self.is_misread = True
            return result
        opening, body, closing = parts["heredoc_start"], parts["heredoc_body"], parts["heredoc_end"]
        line = [c for c in node.children if opening.end_byte <= c.start_byte and c not in (body, closing)]
        start = self.source.find(b"\n", line[-1].end_byte if line else opening.end_byte) + 1
        delimiter = re.sub(r"""['"\\]""", "", self.text(opening))
        # The grammar ends the text at a line that merely begins with the delimiter.
        indent = rb"\t*" if "<<-" in parts else b""
        last = re.compile(rb"(?m)^%b%b(?=\r?$|\))" % (indent, re.escape(delimiter.encode())))
        found = last.search(self.source, start)
        if not found or found.end() != closing.end_byte or re.search("[;&|<>]", delimiter):
            self.is_misread = True
        end = found.start() if found else closing.start_byte
        is_literal = delimiter != self.text(opening)
        text = self.span(start, end) if is_literal else self.quoted_span(body, start, end, HEREDOC)
        command.redirects.append(syntax.Redirect("<<", text, f"<<{delimiter}"))

        split = next((i for i, c in enumerate(line) if c.type in ("&&", "||", "pipeline")), len(line))
        result = self._extend(command, line[:split], opening.end_byte, result)
        if split == len(line):
            return result
        if line[split].type == "pipeline":
            return _join_pipe(result, self.statements(line[split:]))
        return _join_and_or(result, line[split].type, self.statements(line[split + 1 :]))


def _join_and_or(left: Statement, operator: str, right: Statement) -> AndOr:
    chain = left if isinstance(left, AndOr) else AndOr([("", left)])
    steps = right.steps if isinstance(right, AndOr) else [("", right)]
    chain.steps += [(operator, steps[0][1]), *steps[1:]]
    return chain


def _join_pipe(left: Statement, right: Statement) -> Statement:
    """A pipe binds tighter than `&&`, however the grammar grouped them."""
    if isinstance(left, AndOr):
        operator, last = left.steps.pop()
        return _join_and_or(left, operator, _join_pipe(last, right))
    if isinstance(right, AndOr):
        right.steps[0] = "", _join_pipe(left, right.steps[0][1])
        return right
    pipeline = left if isinstance(left, Pipeline) else Pipeline([left])
    pipeline.steps += right.steps if isinstance(right, Pipeline) else [right]
    return pipeline
