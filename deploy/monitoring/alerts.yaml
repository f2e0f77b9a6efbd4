# Prometheus rules. The thresholds are starting points.
groups:
  - name: deepcuts
    rules:
      - alert: DeepcutsServiceMissing
        expr: >
          absent(deepcuts_replica_revision{service="tag-graph"})
          or absent(deepcuts_replica_revision{service="recommender"})
          or absent(deepcuts_replica_revision{service="evaluation"})
          or absent(deepcuts_replica_revision{service="language"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.service }} replica reports metrics.
      - alert: DeepcutsCallsFailing
        expr: >
          sum by (method) (rate(deepcuts_calls_total{status=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum by (method) (rate(deepcuts_calls_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.method }} calls fail."
      - alert: DeepcutsStoreDamaged
        # Not a rate, which would miss the call that creates the series.
        expr: >
          deepcuts_store_damaged_parts > 0
          or (deepcuts_calls_total{status="DATA_LOSS"}
          unless deepcuts_calls_total{status="DATA_LOSS"} == deepcuts_calls_total{status="DATA_LOSS"} offset 15m)
        labels: {severity: critical}
        annotations:
          summary: The stored snapshot, log or model is damaged. See `deepcuts status` before you restart any replica.
      - alert: DeepcutsStoreAway
        expr: max(deepcuts_replica_store_away) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The store does not answer, or was emptied. Restart no replica, since they may hold the last copy.
      - alert: DeepcutsStoreWentBackwards
        expr: time() - deepcuts_store_rollback_timestamp_seconds < 3600
        labels: {severity: critical}
        annotations:
          summary: The store lost acknowledged writes. `deepcuts status` says what was applied again.
      - alert: DeepcutsUpkeepFailing
        expr: increase(deepcuts_upkeep_failures_total[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: Compaction or collection keeps failing on {{ $labels.instance }}, so erased listeners stay in the store.
      - alert: DeepcutsSheddingLoad
        expr: >
          sum by (method) (rate(deepcuts_calls_total{status="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (method) (rate(deepcuts_calls_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} is refusing calls. Add replicas, or for a write see if Redis is full."
      - alert: DeepcutsRecommendSlow
        expr: >
          histogram_quantile(0.99, sum by (le) (
            rate(deepcuts_call_seconds_bucket{method="deepcuts.recommender.v1.RecommenderService/Recommend"}[5m])
          )) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The 99th percentile of Recommend is {{ $value | humanizeDuration }}.
      - alert: DeepcutsReplicaStale
        expr: deepcuts_replica_stale_seconds > 900
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} has been cut off for 15 minutes, and may serve tracks that were taken down."
      - alert: DeepcutsCatalogueShrank
        expr: max(deepcuts_replica_tracks) < 0.8 * max(deepcuts_replica_tracks offset 1h)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The catalogue has lost over a fifth of its tracks within an hour.
      - alert: DeepcutsModelsDiffer
        expr: count by (model) (count by (model, version) (deepcuts_model_info == 1)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas serve different versions of the {{ $labels.model }} model.
      - alert: DeepcutsMostlyFiller
        expr: >
          sum(rate(deepcuts_recommendations_total{filler="true"}[30m]))
          / sum(rate(deepcuts_recommendations_total[30m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most recommendations are filler. Seeds may lack tags and listens, or filters may be too narrow.
      - alert: DeepcutsMostlyUndetermined
        expr: >
          sum(rate(deepcuts_predictions_total{und="true"}[30m]))
          / sum(rate(deepcuts_predictions_total[30m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Most language predictions are und. Send more than titles, or train the language model.
