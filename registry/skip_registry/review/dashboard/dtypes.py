"""Counts selectors by the dtypes in their names, which is the support matrix that a registry gives without results."""

from collections import Counter, defaultdict

from skip_registry.model.names import DTYPES
from skip_registry.review.dashboard.grid import Cell, Grid, Row
from skip_registry.review.dashboard.listed import Listed


def dtype_grid(listed: Listed) -> Grid | None:
    """None if no selector ends in a dtype, as the names do that torch generates."""
    members = defaultdict(list)
    for row, listing in enumerate(listed.listings):
        path, names = listing.selector.path, listing.selector.names
        dtype = names[-1].rpartition("_")[2] if len(names) > 1 else ""
        if dtype in DTYPES:
            members[path or names[0], dtype].append(row)
    if not members:
        return None

    groups: Counter[str] = Counter()
    dtypes: Counter[str] = Counter()
    for (group, dtype), rows in members.items():
        groups[group] += len(rows)
        dtypes[dtype] += len(rows)
    columns = [dtype for dtype, _ in dtypes.most_common()]

    def cell(group: str, dtype: str) -> Cell | None:
        rows = members.get((group, dtype))
        return Cell(listed.select_rows(f"dtype:{group}:{dtype}", f"{group}, {dtype}", rows)) if rows else None

    grid = Grid("dtypes", "Listed by dtype", "The selectors that end in a dtype, by file or class.", columns, [])
    for group, _ in groups.most_common():
        grid.rows.append(Row(group, [cell(group, dtype) for dtype in columns]))
    return grid
