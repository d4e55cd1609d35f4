"""Why an entry might not do just what a decorator does. A decorator is moved only if there is no such reason."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from skip_registry.analysis.decorators.cases import marks_in
from skip_registry.analysis.decorators.meanings import LOOKS_DISABLING, TORCH_PACKAGES, Decorator, Mapped
from skip_registry.analysis.decorators.scanning import Bug
from skip_registry.analysis.modules import Located, Module, Modules, called
from skip_registry.analysis.syntax import INSTANTIATORS, Definition, in_scope, last_name

_RENAMED = "tests are generated from it under other names"
_UNKNOWN_DECORATOR = "another decorator, on its test or its class, may give the test another id"

#: These make tests under names of their own, which a selector for the written name would miss.
_RENAMING = re.compile(r"(?i)parameterized|\b(?:expand|ddt|data|file_data|idata|product|params|named_parameters)\b")
_KEEP_EVERY_NAME = ("pytest.", "unittest.", "mock.")
_KEEP_A_FUNCTIONS_NAME = (*TORCH_PACKAGES, "hypothesis.", "functools.", "flaky.")
#: The class decorators of torch that leave the names of tests alone, or only add what selectors know of.
_TORCHS_HARMLESS = re.compile(r"(?i)skip|xfail|expectedFailure|markDynamo|^requires|^patch$|^instantiate_parametrized")
#: With these a function's decorator can reach the class or module around it.
_REACHES_OUT = re.compile(rb"f_locals|f_globals|_getframe|currentframe|inspect\.stack|__globals__|__set_name__")
_NAMESPACES = ("globals", "locals", "vars")
_EXPECTS_FAILURE = re.compile(r"(?i)xfail|expectedFailure")
_MAIN_BLOCK = re.compile(rb"""__name__\s*==\s*["']__main__["']""")
_MOST_BASES = 50

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def is_script(module: Module) -> bool:
    return _MAIN_BLOCK.search(module.source) is not None


class Obstacles:
    def __init__(self, module: Module, modules: Modules, mapped: Mapped) -> None:
        self._module = module
        self._modules = modules
        self._mapped = mapped
        self._why_unsure = cache(self._why_id_is_unsure)
        self._times_defined = cache(_count_definitions)

    def to_moving(self, bug: Bug) -> str | None:
        around: ast.Module | Definition = self._module.tree
        for owner in bug.owners:
            if why := self._why_unsure(owner, around):
                return why
            around = owner
        if bug.case and not (bug.case.values or bug.case.id):
            return "no literal value or id tells its case from the others"
        if self._has_no_effect(bug):
            return "pytest gives it no effect outside a unittest.TestCase, and an entry would have one"
        if bug.decorator.qualified.startswith("pytest.") and is_script(self._module) and self._is_in_a_test_case(bug):
            return "unittest ignores a pytest mark when the file is run as a script, and wouldn't ignore an entry"
        if bug.decorator.is_xfail_mark and self._has_another_xfail(bug):
            return "its test has another xfail, and pytest goes by their order"
        if _has_own_backend(bug) and not bug.decorator.mapping_in(self._mapped):
            return "its test has a `backend` parameter, which an entry would go by in place of the run's"
        if _would_count_as_fixed(bug):
            return "its test has an empty body, so a pass would count as a fix"
        return None

    def _why_id_is_unsure(self, node: Definition, around: ast.Module | Definition) -> str | None:
        if isinstance(node, ast.ClassDef):
            if not node.name.startswith("Test") and not node.bases:
                return "it is in a mixin, whose tests run under other classes"
            if self._may_generate_tests(node):
                return _RENAMED
        elif not node.name.startswith("test"):
            return "it is on a function that isn't a test"
        if self._times_defined(around)[node.name] > 1:
            return "its test or class is defined more than once"
        if node.name in self._used_names:
            return "its test or class is inherited from, or used elsewhere in the file"
        if self._reads_own_namespace:
            return "the module goes through its own names, so it may give the test another id"
        for decorator in node.decorator_list:
            if why := self._why_it_may_rename(Decorator(decorator, self._module), node):
                return why
        return None

    def _why_it_may_rename(self, decorator: Decorator, subject: Definition) -> str | None:
        name = decorator.qualified or decorator.name
        if name.startswith(_KEEP_EVERY_NAME) or decorator.mapping_in(self._mapped):
            return None
        if _RENAMING.search(decorator.name) or name.startswith(("parameterized.", "ddt.", "absl.")):
            return _RENAMED
        if isinstance(subject, ast.ClassDef):
            is_harmless = name.startswith(TORCH_PACKAGES) and _TORCHS_HARMLESS.search(decorator.name)
            return None if is_harmless or self._makes_a_skip(decorator) else _UNKNOWN_DECORATOR
        if name.startswith(_KEEP_A_FUNCTIONS_NAME) or name in ("staticmethod", "classmethod"):
            return None
        found = self._modules.find(self._module, called(decorator.node))
        return _UNKNOWN_DECORATOR if found is None or _REACHES_OUT.search(found.module.source) else None

    def _makes_a_skip(self, decorator: Decorator) -> bool:
        """Whether it is only another name for a mark, such as `needs_gpu = unittest.skipUnless(...)`."""
        found = self._modules.find(self._module, called(decorator.node))
        if found is None or not isinstance(found.node, ast.expr):
            return False
        made = Decorator(found.node, found.module)
        return made.qualified.startswith(_KEEP_EVERY_NAME) and bool(LOOKS_DISABLING.search(made.name))

    def _may_generate_tests(self, cls: ast.ClassDef) -> bool:
        """Whether a metaclass, or a base class of the project's, sees the class as it is made."""
        for ancestor, _ in self._lineage(cls):
            if ancestor.keywords or any(_is_hook_for_subclasses(member) for member in ancestor.body):
                return True
        return False

    def _lineage(self, cls: ast.ClassDef) -> Iterator[tuple[ast.ClassDef, bool]]:
        """The class and the project's own among its bases, each with whether it has a base from elsewhere."""
        waiting = [Located(self._module, cls)]
        for _ in range(_MOST_BASES):
            if not waiting:
                return
            module, node = waiting.pop()
            assert isinstance(node, ast.ClassDef)
            has_other_base = False
            for base in node.bases:
                is_a_library = module.qualify(base).startswith(("torch.", "unittest."))
                found = None if is_a_library else self._modules.find(module, base)
                if found and isinstance(found.node, ast.ClassDef) and self._modules.is_own(found.module):
                    waiting.append(found)
                else:
                    has_other_base |= last_name(base) != "object"
            yield node, has_other_base

    def _has_no_effect(self, bug: Bug) -> bool:
        """unittest's decorators only set a flag that unittest reads, except that a skip wraps a function."""
        decorator, subject = bug.decorator, bug.owners[-1]
        if not decorator.qualified.startswith("unittest."):
            return False
        if decorator.name != "expectedFailure" and not isinstance(subject, ast.ClassDef):
            return False
        return not self._is_in_a_test_case(bug)

    def _is_in_a_test_case(self, bug: Bug) -> bool:
        """A base class from outside the project is taken to be a `unittest.TestCase`."""
        classes = [owner for owner in bug.owners if isinstance(owner, ast.ClassDef)]
        return bool(classes) and any(has_other_base for _, has_other_base in self._lineage(classes[-1]))

    def _has_another_xfail(self, bug: Bug) -> bool:
        """pytest obeys only the first mark that applies, whereas entries add up."""
        others = list(self._module_marks)
        for owner in bug.owners:
            others += owner.decorator_list
        for inner in ast.walk(bug.owners[-1]):
            if isinstance(inner, Definition) and inner is not bug.owners[-1]:
                others += inner.decorator_list
        if bug.case:  # The marks of the other cases are no concern of this one.
            others = [it for it in others if bug.decorator.node not in ast.walk(it)] + bug.case.marks
        return any(_expects_failure(it) for it in others if it is not bug.decorator.node)

    @cached_property
    def _module_marks(self) -> list[ast.expr]:
        marks = []
        for node in ast.walk(self._module.tree):
            if isinstance(node, ast.Assign):
                marks += marks_in(node)
        return marks

    @cached_property
    def _used_names(self) -> set[str]:
        """The names that the module uses, other than in ways that leave a class's tests as they are."""
        harmless: set[ast.AST] = set()
        names = set()
        for node in ast.walk(self._module.tree):
            if isinstance(node, ast.Call) and last_name(node) in (*INSTANTIATORS, "super"):
                harmless.update(node.args[:1])
            elif isinstance(node, ast.Attribute):
                names.add(node.attr)
                if isinstance(node.ctx, ast.Load) and not node.attr.startswith(("test", "__")):
                    harmless.add(node.value)
            elif isinstance(node, ast.Name) and node not in harmless:
                names.add(node.id)
        return names

    @cached_property
    def _reads_own_namespace(self) -> bool:
        """Whether code at the top level goes through `globals()`, as in a loop that copies every test class."""
        for node in in_scope(self._module.tree.body):
            if isinstance(node, ast.For | ast.comprehension):
                calls = [inner for inner in ast.walk(node.iter) if isinstance(inner, ast.Call)]
                if any(last_name(call) in _NAMESPACES and not call.args for call in calls):
                    return True
        return False


def _count_definitions(scope: ast.Module | Definition) -> Counter[str]:
    return Counter(node.name for node in in_scope(scope.body) if isinstance(node, Definition))


def _is_hook_for_subclasses(member: ast.stmt) -> bool:
    return isinstance(member, ast.FunctionDef) and member.name == "__init_subclass__"


def _expects_failure(decorator: ast.expr) -> bool:
    """By its name, or by that of an argument, as in `parametrize(..., xfails=...)`."""
    for node in ast.walk(decorator):
        name = node.arg if isinstance(node, ast.keyword) else last_name(node)
        if name and _EXPECTS_FAILURE.search(name):
            return True
    return False


def _would_count_as_fixed(bug: Bug) -> bool:
    """A strict xfail on an empty test can only be there for its fixtures, whose fix is a real one."""
    if all(claim.action == "xfail" and claim.strict for claim in bug.claims):
        return False
    return any(map(_is_empty, _tests_of(bug)))


def _has_own_backend(bug: Bug) -> bool:
    if not any("backend" in clause for claim in bug.claims for clause in claim.when + claim.unless):
        return False
    return any(parameter.arg == "backend" for test in _tests_of(bug) for parameter in test.args.args)


def _tests_of(bug: Bug) -> list[_Function]:
    subject = bug.owners[-1]
    candidates = in_scope(subject.body) if isinstance(subject, ast.ClassDef) else [subject]
    return [node for node in candidates if isinstance(node, _Function) and node.name.startswith("test")]


def _is_empty(test: Definition) -> bool:
    for statement in test.body:
        match statement:
            case ast.Return(None | ast.Constant()):
                return True
            case ast.Pass() | ast.Expr(ast.Constant()):
                continue
        return False
    return True
