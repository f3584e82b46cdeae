# Alert rules for Prometheus. They expect the scrape job to be named tagsync.
groups:
  - name: tagsync
    rules:
      - alert: TagsyncDown
        expr: up{job="tagsync"} == 0 or absent(up{job="tagsync"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The tagsync runtime does not answer.
      - alert: TagsyncStoreDown
        expr: tagsync_store_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The runtime cannot read its store, so nothing is being copied.
      - alert: TagsyncTaskFailing
        expr: tagsync_task_state{state="failing"} == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Task {{ $labels.task }} cannot go on; `tagsync status` says why."
      # Raise the 15 minutes for a task with a longer poll_interval.
      - alert: TagsyncTaskStalled
        expr: >
          time() - tagsync_task_last_poll_timestamp_seconds > 900
          unless ignoring (state) tagsync_task_state{state=~"paused|finished|failing"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Task {{ $labels.task }} has not completed a poll for 15 minutes."
      - alert: TagsyncTaskLagging
        expr: >
          tagsync_task_lag_seconds > 600
          unless ignoring (state) tagsync_task_state{state=~"paused|finished"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A tag of task {{ $labels.task }} is over 10 minutes behind its source."
      # backfill_hours holds a backfill for less than a day.
      - alert: TagsyncBackfillStalled
        expr: >
          tagsync_task_owed_seconds > 0 and changes(tagsync_task_owed_seconds[1h]) == 0
          unless ignoring (state) tagsync_task_state{state="paused"} == 1
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: "Task {{ $labels.task }} owes history, and has copied none for a day."
      - alert: TagsyncTagsStopped
        expr: tagsync_task_tags{state="stopped"} > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Tags have stopped; `tagsync tags {{ $labels.task }} --state stopped` says why."
      - alert: TagsyncValuesRejected
        expr: increase(tagsync_task_values_total{action="rejected"}[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Values could not be stored as they were; see `tagsync tags {{ $labels.task }} --rejected`."
      - alert: TagsyncIncidentOpen
        expr: tagsync_task_open_incidents > 0
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "Values may be missing; see `tagsync incidents {{ $labels.task }} --open`."
      - alert: TagsyncViewFailing
        expr: tagsync_view_state{state="failing"} == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "View {{ $labels.view }} cannot go on; `tagsync status` says why."
      # Raise the 15 minutes for a view with a longer poll_interval.
      - alert: TagsyncViewStalled
        expr: >
          time() - tagsync_view_last_poll_timestamp_seconds > 900
          unless ignoring (state) tagsync_view_state{state=~"paused|finished|failing"} == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "View {{ $labels.view }} has not completed a poll for 15 minutes."
      - alert: TagsyncViewTagsStopped
        expr: tagsync_view_tags{state="stopped"} > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Tags have stopped; `tagsync tags {{ $labels.view }} --state stopped` says why."
      - alert: TagsyncViewIncidentOpen
        expr: tagsync_view_open_incidents > 0
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "Rows may be missing; see `tagsync incidents {{ $labels.view }} --open`."
      - alert: TagsyncPatternTroubled
        expr: tagsync_pattern_troubled == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "A scheduled run failed or left tags out; see `tagsync runs {{ $labels.pattern }}`."
      - alert: TagsyncAssetSyncTroubled
        expr: tagsync_asset_sync_troubled == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "A scheduled run failed or left objects out; see `tagsync runs {{ $labels.asset_sync }}`."
      - alert: TagsyncEndpointThrottled
        expr: >
          sum without (result) (rate(tagsync_endpoint_requests_total{result="throttled"}[10m]))
          / sum without (result) (rate(tagsync_endpoint_requests_total[10m])) > 0.1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} turns away over a tenth of the requests; lower its limits."
      # Every node of a cluster reports the first two, so they are taken once.
      - alert: TagsyncNodeDown
        expr: max without (instance) (tagsync_node_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Node {{ $labels.node }} takes no work."
      - alert: TagsyncWorkWaiting
        expr: max without (instance) (tagsync_work_waiting) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Some work has no node that can take it; `tagsync status` names it.
      - alert: TagsyncTemporalDown
        expr: tagsync_temporal_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Temporal, so no work starts or moves there."
