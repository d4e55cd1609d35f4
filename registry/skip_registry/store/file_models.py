"""Format version 1, as pydantic models. Validation takes the project's Vocabulary as its context."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from skip_registry.model.condition import Clause
from skip_registry.model.entry import Action, Cause
from skip_registry.model.fact import FACTS
from skip_registry.model.selector import Naming, Selector
from skip_registry.model.signature import Phase
from skip_registry.store import clauses, values
from skip_registry.store.values import Date, ExceptionName, Regex, Text, Version, lower_case, one_or_many

AnyCase = BeforeValidator(lower_case)


_SELECTOR_SCHEMA = {
    "anyOf": [
        {"type": "string", "minLength": 1},
        {
            "type": "object",
            "properties": {"test": {"type": "string"}, "params_regex": {"type": "string"}},
            "required": ["test", "params_regex"],
            "additionalProperties": False,
        },
    ]
}

if TYPE_CHECKING:
    Conditions = list[Clause]
    Target = dict[str, str]
    Selectors = list[Selector]
    Texts = list[str]
    ExceptionNames = list[str]
    Phases = list[Phase]
    Required = list[str]
else:
    OneClause = Annotated[Any, PlainValidator(clauses.validate), WithJsonSchema(clauses.json_schema())]
    Conditions = one_or_many(OneClause)
    Target = Annotated[OneClause, AfterValidator(clauses.as_target)]
    Selectors = one_or_many(Annotated[Any, PlainValidator(values.parse_selector), WithJsonSchema(_SELECTOR_SCHEMA)])
    Texts = one_or_many(Text)
    ExceptionNames = one_or_many(ExceptionName)
    Phases = one_or_many(Annotated[Phase, AnyCase])
    Required = one_or_many(Annotated[Literal["issue", "owner", "expires", "signature"], AnyCase])

Bound = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Issue = Annotated[Text, WithJsonSchema({"type": ["string", "integer"]})]


def optional(description: str, **options: Any) -> Any:
    """A key that may be left out, but not left empty."""

    def drop_default(schema: dict[str, Any]) -> None:
        del schema["default"]

    return Field(None, description=description, json_schema_extra=drop_default, **options)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ToleranceModel(Model):
    """The largest error that a closeness failure of torch or NumPy may report."""

    abs: Bound = optional("The largest absolute difference.")
    rel: Bound = optional("The largest relative difference.")

    @model_validator(mode="after")
    def _sets_a_limit(self) -> "ToleranceModel":
        if self.abs is None and self.rel is None:
            raise ValueError("within needs abs, rel or both.\nWrite it like {abs: 0.01}.")
        return self


class EntryModel(Model):
    """Tests that share one known failure."""

    tests: Selectors = Field(description="One selector or a list.")
    except_: Selectors = optional("Selectors that this entry leaves out.", alias="except")
    action: Annotated[Action, AnyCase] = "xfail"
    reason: Text = Field(description="What is wrong.")
    cause: Annotated[Cause, AnyCase] = optional("Why a skipped test can't simply be run.")
    strict: bool = Field(default=True, description="False for a flaky test, whose pass doesn't fail the run.")
    raises: ExceptionNames = optional("Names of the expected exceptions. Base classes count.")
    match: Regex = optional("A regular expression that is searched in the exception's message.")
    at: Text = optional("Text that a statement of the project's own code on the failure's traceback must hold.")
    within: ToleranceModel = optional("The largest error that a closeness failure may report.")
    during: Phases = optional("Where the failure is expected. The default is call.")
    when: Conditions = optional("The entry applies only where this holds.")
    unless: Conditions = optional("The entry doesn't apply where this holds.")
    issue: Issue = optional("Where the fix is tracked.")
    owner: Text = optional("Who will fix it.")
    expires: Date = optional("After this day lint fails. The entry still applies.")
    naming: Annotated[Naming, AnyCase] = Field(
        default="pytest", description="Match names as PyTorch's disabled-test list does, or as pytest's -k does."
    )

    @model_validator(mode="after")
    def _keys_suit_the_action(self) -> "EntryModel":
        is_signed = bool(self.raises or self.match or self.at or self.within)
        match self.action:
            case "skip" if self.cause is None:
                raise ValueError(
                    "a skip needs a cause: crash, hang, slow, unsupported or untriaged.\n"
                    "If the test can be run, drop `action: skip`, so that a fix is noticed."
                )
            case "skip" if is_signed or not self.strict:
                raise ValueError("a skip never runs, so a signature and strict mean nothing.\nRemove them.")
            case "pass" if is_signed or self.during or not self.strict:
                raise ValueError("a pass expects no failure: it takes no signature, during or strict.\nRemove them.")
            case "allow" if not is_signed:
                raise ValueError("an allow needs a signature, or it hides every failure.\nAdd raises, match or at.")
            case "allow" if not self.strict:
                raise ValueError("a test may always pass under an allow, so strict means nothing.\nRemove it.")
        if self.action != "skip" and self.cause not in (None, "untriaged"):
            raise ValueError(f"only a skip can have the cause {self.cause}.\nAdd `action: skip`, or remove the cause.")
        return self


class FileModel(Model):
    """A file of entries in a Skipper registry."""

    version: Version
    when: Conditions = optional("ANDed with every entry's own conditions.")
    owner: Text = optional("The default owner of this file's entries.")
    entries: list[EntryModel]


class AxisModel(Model):
    """A fact of the project's own, or more values for a built-in one."""

    values: Texts = optional("The values that it takes. Without them it takes any.")
    param: Text = optional("The test parameter that holds it, with any attributes: test_runner.name.")


class PolicyModel(Model):
    """The project's rules for entries, fallback and evidence."""

    require: Required = optional("What every triaged entry must have.")
    max_skips: Annotated[int, Field(ge=0)] = optional("The most selectors that triaged skips may list.")
    forbid_decorators: bool = Field(
        default=False, description="Lint refuses known-bug decorators in the tests' source."
    )
    fallback: Annotated[Literal["report", "fail"], AnyCase] = Field(
        default="report", description="What happens to an unlisted test that passes but fell back from its backend."
    )
    accept_partial: Texts = optional("Ops that may fall back while the backend runs the rest, or `all`.")
    strict_passes: int = Field(default=1, ge=1, description="Passes that remove a strict xfail.")
    skip_passes: int = Field(default=3, ge=1, description="Passes that remove a skip.")
    flaky_passes: int = Field(default=10, ge=1, description="Passes that remove a non-strict xfail.")
    min_examples: int = Field(default=100, ge=1, description="The fewest Hypothesis examples in a pass that counts.")
    sample: int = Field(default=3, ge=1, description="How many of each xfail entry's tests run in the mode `sample`.")


class DecoratorModel(Model):
    """What one of the project's own decorators means, for `skipper migrate`."""

    action: Annotated[Literal["xfail", "skip"], AnyCase] = "skip"
    when: Conditions = optional("Where the decorator takes effect.")
    unless: Conditions = optional("Where it doesn't.")


AxisName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


class ManifestModel(Model):
    """The manifest of a Skipper registry."""

    version: Version
    root: Text = optional("The folder that selectors' paths start from, relative to this file. The default is `..`.")
    package: Annotated[Text, Field(pattern=r"^\w+(\.\w+)*$")] = optional("An installed package that is the root.")
    axes: dict[AxisName, AxisModel] = {}
    targets: dict[str, Target] = Field(default={}, description="What CI runs on, as facts.")
    policy: PolicyModel = Field(default_factory=PolicyModel)
    decorators: dict[str, DecoratorModel] = {}

    @model_validator(mode="after")
    def _is_coherent(self) -> "ManifestModel":
        if self.root and self.package:
            raise ValueError("root and package both say where the tests are.\nKeep one of them.")
        if taken := self.axes.keys() & {fact.name for fact in FACTS.values() if not fact.can_be_axis}:
            raise ValueError(f"{min(taken)} can't be declared as an axis.\nChoose another name.")
        return self
