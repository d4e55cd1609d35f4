"""The JSON Schemas of the current format, which give editors completion."""

import json

from skip_registry.store.file_models import FileModel, ManifestModel, Model
from skip_registry.store.values import FORMAT_VERSION

_MODELS: dict[str, type[Model]] = {"entries": FileModel, "manifest": ManifestModel}


def schemas() -> dict[str, str]:
    """The text of each schema, by its file's name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{kind}-v{FORMAT_VERSION}.json": json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        for kind, model in _MODELS.items()
    }
