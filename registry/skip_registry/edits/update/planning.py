"""One round of planning: from the histories to a draft."""

from collections import defaultdict

from skip_registry.edits.update import comebacks
from skip_registry.edits.update.additions import Comebacks, add_listings
from skip_registry.edits.update.comebacks import Precedent
from skip_registry.edits.update.fates import Plan, plan_after_rename, plan_for
from skip_registry.edits.update.gaps import drop_closed_gaps
from skip_registry.edits.update.log import Did, Left, Log
from skip_registry.edits.update.options import Options
from skip_registry.edits.update.problems import Problem, Problems, succeeds_unexpectedly
from skip_registry.edits.update.pruning import Renamed
from skip_registry.edits.update.revisions import revise_entries
from skip_registry.edits.update.versions import separating_package
from skip_registry.edits.update.workspace import Workspace
from skip_registry.results.evidence import Evidence, History
from skip_registry.results.evidence.delisting import Delisting


def plan_round(evidence: Evidence, options: Options, log: Log, renamed: Renamed) -> Workspace:
    """`renamed` has the renames that this update has just followed."""
    work = Workspace(evidence, log)
    returning = make_plans(work, options, renamed)
    add_listings(work, returning)
    revise_entries(work)
    drop_closed_gaps(work)
    work.filing.flush()
    return work


def make_plans(work: Workspace, options: Options, renamed: Renamed | None = None) -> Comebacks:
    """Fill in `work.plans` with what each history calls for, and the options allow."""
    problems = Problems(work.registry, work.evidence.each_history())
    for history in work.evidence.each_history():
        plan = (renamed and plan_after_rename(history, renamed)) or plan_for(history, problems, options)
        if plan.did:
            work.plans[history] = plan
        elif plan.left:
            work.log.leave(plan.left, history)
    returning = _settle_new_failures(work, problems, options)
    _settle_builds(work)
    _put_off_partial_tightening(work)
    return returning


def _settle_new_failures(work: Workspace, problems: Problems, options: Options) -> Comebacks:
    """A new failure is listed if that was asked for, or if it shows that its entry shouldn't have gone."""
    failing = [history for history, plan in work.plans.items() if plan.did in (Did.ADDED, Did.MOVED, Did.SIGNED)]
    recent = comebacks.recent_removals(failing, work.evidence)
    returning: dict[tuple[History, Problem], Precedent] = {}
    for history in failing:
        plan, removals = work.plans[history], recent.get(history, [])
        if plan.did is Did.ADDED:
            removals = _propose_listing(history, removals, problems, options, work)
            plan = work.plan_of(history)

        found = {problem: comebacks.find_comeback(problem, history, removals) for problem in plan.additions}
        is_undoing = all(comeback and comeback.was_taken_for_fixed for comeback in found.values())
        if plan.did is Did.ADDED and not (options.add or is_undoing):
            _leave(work, history, Left.UNLISTED)
        elif any(found.values()):
            plan.additions = tuple(comeback.problem if comeback else problem for problem, comeback in found.items())
            plan.did = Did.BROUGHT_BACK if plan.did is Did.ADDED else plan.did
            returning.update({(history, it.problem): it.precedent for it in found.values() if it})
        elif plan.did is Did.ADDED and work.evidence.git.is_shallow:
            work.log.leave(Left.PAST_UNKNOWN, history.name)
    return returning


def _propose_listing(
    history: History, removals: list[Delisting], problems: Problems, options: Options, work: Workspace
) -> list[Delisting]:
    """Say what an unlisted test would be listed for, if it may be. Returns the removals that came before it failed."""
    if removals and not comebacks.failed_since(history, removals[0], work.evidence):
        if removals[0].change.commit and not options.trust:  # Whoever removed it may have fixed it too.
            _leave(work, history, Left.DELISTED)
            return []
        removals = []
    is_a_success = succeeds_unexpectedly(history)
    if not options.add and (is_a_success or not removals):
        _leave(work, history, Left.UNEXPECTED_SUCCESS if is_a_success else Left.UNLISTED)
    elif found := problems.of(history):
        work.plans[history] = Plan(Did.MADE_TO_PASS if found[0].action == "pass" else Did.ADDED, additions=found)
    else:
        _leave(work, history, Left.NO_EXCEPTION)
    return removals


def _settle_builds(work: Workspace) -> None:
    """Where builds of one commit disagree, one package has to separate them. Otherwise there is no edit."""
    changing = {history.name for history in work.plans if history.build}
    for test in sorted(changing):
        side_by_side = defaultdict(list)
        for history in work.evidence.histories[test]:
            if history.build:
                facts = {fact: value for fact, value in history.facts.items() if not fact.startswith("packages.")}
                side_by_side[history.site, frozenset(facts.items())].append(history)
        for builds in side_by_side.values():
            _settle(builds, work)


def _settle(builds: list[History], work: Workspace) -> None:
    plans = {history: work.plan_of(history) for history in builds}
    outcomes = {history: (frozenset(plan.fates.items()), plan.additions) for history, plan in plans.items()}
    if len(set(outcomes.values())) == 1:
        return
    if package := separating_package(outcomes):
        work.places.separate(outcomes, package)
    elif all(history.decision.applied == builds[0].decision.applied for history in builds):
        for history in builds:
            _leave(work, history, Left.BUILDS_DISAGREE)


def _put_off_partial_tightening(work: Workspace) -> None:
    """A signature isn't worth splitting an entry by target. It is tightened when all of them have shown the failure."""
    tightening = {history for history, plan in work.plans.items() if plan.did is Did.TIGHTENED}
    partial = []
    for history in tightening:
        everywhere = work.histories_of(history)
        for number in work.plans[history].fates:
            entry = work.registry.entries[number]
            under_it = [it for it in everywhere if any(listing.entry is entry for listing in it.decision.applied)]
            if not tightening.issuperset(under_it) or work.places.unheard_for_test(everywhere, entry):
                partial.append(history)
    for history in partial:
        work.plans.pop(history, None)


def _leave(work: Workspace, history: History, why: Left) -> None:
    work.plans.pop(history, None)
    work.log.leave(why, history)
