# The rules that combine several series, for `promtool test rules`.
rule_files: [../../../examples/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="tagsync"}', values: 1x1600 }
      - { series: 'tagsync_task_last_poll_timestamp_seconds{task="stuck"}', values: 0x1600 }
      - { series: 'tagsync_task_last_poll_timestamp_seconds{task="resting"}', values: 0x1600 }
      - { series: 'tagsync_task_last_poll_timestamp_seconds{task="well"}', values: 0+60x1600 }
      - { series: 'tagsync_task_lag_seconds{task="stuck"}', values: 900x1600 }
      - { series: 'tagsync_task_lag_seconds{task="resting"}', values: 900x1600 }
      - { series: 'tagsync_task_owed_seconds{task="stuck"}', values: 5000x1600 }
      - { series: 'tagsync_task_owed_seconds{task="resting"}', values: 5000x1600 }
      - { series: 'tagsync_task_owed_seconds{task="well"}', values: 5000-1x1600 }
      - { series: 'tagsync_task_state{task="stuck",state="paused"}', values: 0x1600 }
      - { series: 'tagsync_task_state{task="resting",state="paused"}', values: 1x1600 }
      - { series: 'tagsync_view_last_poll_timestamp_seconds{view="stuck"}', values: 0x1600 }
      - { series: 'tagsync_view_last_poll_timestamp_seconds{view="resting"}', values: 0x1600 }
      - { series: 'tagsync_view_last_poll_timestamp_seconds{view="well"}', values: 0+60x1600 }
      - { series: 'tagsync_view_state{view="resting",state="finished"}', values: 1x1600 }
      - { series: 'tagsync_node_up{node="lost",instance="a"}', values: 0x1600 }
      - { series: 'tagsync_node_up{node="lost",instance="b"}', values: 0x1600 }
      - { series: 'tagsync_node_up{node="well",instance="a"}', values: 1x1600 }
      - { series: 'tagsync_endpoint_requests_total{endpoint="busy",result="answered"}', values: 0+80x1600 }
      - { series: 'tagsync_endpoint_requests_total{endpoint="busy",result="throttled"}', values: 0+20x1600 }
      - { series: 'tagsync_endpoint_requests_total{endpoint="calm",result="answered"}', values: 0+99x1600 }
      - { series: 'tagsync_endpoint_requests_total{endpoint="calm",result="throttled"}', values: 0+1x1600 }
    promql_expr_test:
      - expr: count by (alertname, task, view, node, endpoint) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="TagsyncTaskStalled",task="stuck"}', value: 1 }
          - { labels: '{alertname="TagsyncTaskLagging",task="stuck"}', value: 1 }
          - { labels: '{alertname="TagsyncBackfillStalled",task="stuck"}', value: 1 }
          - { labels: '{alertname="TagsyncEndpointThrottled",endpoint="busy"}', value: 1 }
          - { labels: '{alertname="TagsyncViewStalled",view="stuck"}', value: 1 }
          - { labels: '{alertname="TagsyncNodeDown",node="lost"}', value: 1 }
