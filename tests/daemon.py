"""Dagster as the tests drive it: its sensors without waiting, and what its UI would show."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from tcmqa_assets import sensors
from tcmqa_assets.building import build_definitions


class QuickDaemon:
    """Evaluates the real sensors and runs what they request, without waiting between ticks."""

    def __init__(self, root, instance):
        self.definitions, self.instance, self.reasons = build_definitions(root), instance, {}

    def tick(self, sensor):
        with dg.build_sensor_context(
            instance_ref=self.instance.get_ref(), definitions=self.definitions, resources=self.definitions.resources
        ) as context:  # left to the collector, it would restore a dead instance as Dagster's current one
            tick = sensor.evaluate_tick(context)
        self.reasons[sensor.name] = tick.skip_message
        for request in tick.dynamic_partitions_requests:
            if isinstance(request, dg.AddDynamicPartitionsRequest):
                self.instance.add_dynamic_partitions("models", request.partition_keys)
        return tick.run_requests or []

    def run(self, job, request):
        return self.definitions.resolve_job_def(job).execute_in_process(
            instance=self.instance, partition_key=request.partition_key, tags=request.tags, raise_on_error=False
        )

    def settle(self):
        launched = []
        while len(launched) < 20:
            before = len(launched)
            for sensor in sensors.SENSORS:
                for request in self.tick(sensor):
                    self.run(sensor.job_name, request)
                    launched.append(request.partition_key or sensor.job_name)
            if len(launched) == before:
                return launched
        raise AssertionError(f"the sensors never rest: {launched}")

    def materialise(self, *keys, **options):
        """As the UI's button does."""
        return self.definitions.resolve_implicit_global_asset_job_def().execute_in_process(
            instance=self.instance, asset_selection=list(map(key_of, keys)), raise_on_error=False, **options
        )

    def shown(self, key):
        event = self.instance.get_latest_materialization_event(key_of(key))
        return event and event.asset_materialization

    def check(self, asset, name):
        record = self.instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key_of(asset), name))
        return record.evaluation

    def unsynced(self):
        graph = self.definitions.resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        models = self.instance.get_materialized_partitions(key_of("predictions"))
        return [
            (key.to_user_string(), model, cause.reason)
            for key in graph.materializable_asset_keys
            for model in (models if graph.get(key).is_partitioned else [None])
            for cause in resolver.get_stale_causes(key, model)
        ]


def key_of(name):
    return dg.AssetKey.from_user_string(name)
