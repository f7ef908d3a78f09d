"""The files that users supply, as observed assets."""

import warnings
from typing import Any

import dagster as dg

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed, version_of
from tcmqa.readers.documents.catalogue import SourceFile, source_files
from tcmqa.study.responses import ResponseFile, response_files
from tcmqa_assets import metadata
from tcmqa_assets.resources import ProjectResource
from tcmqa_schemas.tables import TableRow

OBSERVED: dict[Observed[Any], type[TableRow]] = {source_files: SourceFile, response_files: ResponseFile}


def observation(project: Project, observed: Observed[Any]) -> dg.ObserveResult:
    record, files = OBSERVED[observed], observed(project)
    names = metadata.previewed_columns(record)
    preview = [{name: getattr(file, name) for name in names} for file in files[: metadata.PREVIEW_ROWS]]
    shown = metadata.of_table(record, len(files), preview)
    return dg.ObserveResult(metadata=shown, data_version=dg.DataVersion(version_of(files)))


def _asset_of(observed: Observed[Any]) -> dg.SourceAsset:
    @dg.observable_source_asset(
        name=observed.name,
        group_name="inputs",
        description=observed.description,
        metadata={"dagster/column_schema": metadata.column_schema(OBSERVED[observed])},
    )
    def observe(context: dg.OpExecutionContext, project: ProjectResource) -> dg.ObserveResult:
        with project.opened(context) as opened:
            return observation(opened, observed)

    return observe


with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # it would greet every `tcmqa run`
    ASSETS = [_asset_of(observed) for observed in OBSERVED]
