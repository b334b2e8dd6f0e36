# For `promtool test rules`.  A sample every 15 s.
rule_files: [../../config/fleet/rules.yml]
evaluation_interval: 15s
tests:
  - name: a host's ratios and base units
    interval: 15s
    input_series:
      - {series: 'papi_system_TOT_INS{instance="a"}', values: 0+90e9x20}
      - {series: 'papi_system_TOT_CYC{instance="a"}', values: 0+60e9x20}
      - {series: 'papi_system_TOT_INS{instance="idle"}', values: 5+0x20}
      - {series: 'papi_system_TOT_CYC{instance="idle"}', values: 5+0x20}
      - {series: 'papi_system_energy_package{instance="a"}', values: 0+3600x20}
      - {series: 'papi_system_pipeline_slots{instance="a"}', values: 0+1920x20}
      - {series: 'papi_system_pipeline_frontend_slots{instance="a"}', values: 0+240x20}
      - {series: 'papi_system_pipeline_backend_slots{instance="a"}', values: 0+720x20}
      - {series: 'papi_system_pipeline_issued_slots{instance="a"}', values: 0+960x20}
      - {series: 'papi_system_pipeline_issued_ops{instance="a"}', values: 0+480x20}
      - {series: 'papi_system_pipeline_retired_ops{instance="a"}', values: 0+420x20}
    promql_expr_test:
      - expr: instance:papi_instructions_per_cycle:ratio_rate1m + 0
        eval_time: 4m
        exp_samples: [{labels: '{instance="a"}', value: 1.5}]
      - expr: instance_domain:papi_energy_joules:rate1m + 0
        eval_time: 4m
        exp_samples: [{labels: '{instance="a", domain="package"}', value: 240}]
      - expr: instance_category:papi_pipeline_slots:ratio_rate1m + 0
        eval_time: 4m
        exp_samples:
          - {labels: '{instance="a", category="retiring"}', value: 0.4375}
          - {labels: '{instance="a", category="frontend"}', value: 0.125}
          - {labels: '{instance="a", category="backend"}', value: 0.375}
          - {labels: '{instance="a", category="bad_speculation"}', value: 0.0625}

  - name: a parent is not added to its children
    interval: 15s
    input_series:
      - {series: 'papi_cgroup_perf_TASK_CLOCK{cgroup="/pod"}', values: 0+45e9x20}
      - {series: 'papi_cgroup_perf_TASK_CLOCK{cgroup="/pod/a", summable="yes"}', values: 0+15e9x20}
      - {series: 'papi_cgroup_perf_TASK_CLOCK{cgroup="/pod/b", summable="yes"}', values: 0+30e9x20}
    promql_expr_test:
      - expr: sum(container:papi_cpu_seconds:rate1m)
        eval_time: 4m
        exp_samples: [{labels: '{}', value: 3}]

  - name: coverage and starvation
    interval: 15s
    input_series:
      - {series: 'papi_event_time_enabled{instance="a", event="few"}', values: 0+1000x40}
      - {series: 'papi_event_time_running{instance="a", event="few"}', values: 0+200x40}
      - {series: 'papi_event_time_enabled{instance="a", event="enough"}', values: 0+1000x40}
      - {series: 'papi_event_time_running{instance="a", event="enough"}', values: 0+300x40}
      - {series: 'papi_event_time_enabled{instance="a", event="none"}', values: 0+1000x40}
      - {series: 'papi_event_time_running{instance="a", event="none"}', values: 0+0x40}
      - {series: 'papi_event_starved{instance="a", event="none"}', values: 1+0x40}
      - {series: 'papi_event_starved{instance="a", event="few"}', values: 0+0x40}
    promql_expr_test:
      - expr: count by (alertname, event) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PapiLowCoverage", event="few"}', value: 1}
          - {labels: '{alertname="PapiStarved", event="none"}', value: 1}

  - name: misses jump after 15 minutes, in a busy container and in one that is nearly idle
    interval: 15s
    input_series:
      - {series: 'papi_cgroup_TOT_INS{cgroup="/busy", summable="yes"}', values: 0+15e9x120}
      - {series: 'papi_cgroup_perf_CACHE_MISSES{cgroup="/busy", summable="yes"}', values: 0+15e6x60 975e6+75e6x60}
      - {series: 'papi_cgroup_TOT_INS{cgroup="/idle", summable="yes"}', values: 0+15e3x120}
      - {series: 'papi_cgroup_perf_CACHE_MISSES{cgroup="/idle", summable="yes"}', values: 0+15x60 975+75x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 14m, exp_samples: []}
      - expr: count by (alertname, cgroup) (ALERTS{alertstate="firing"})
        eval_time: 17m
        exp_samples: [{labels: '{alertname="PapiCacheMissesJumped", cgroup="/busy"}', value: 1}]
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}

  - name: a host without a profile
    interval: 15s
    input_series:
      - {series: 'papi_agent_fleet{job="papi", instance="bare"}', values: 0+0x60}
      - {series: 'papi_agent_fleet{job="papi", instance="a"}', values: 1+0x60}
      - {series: 'papi_system_perf_PAGE_FAULTS{job="papi", instance="a"}', values: 0+1x60}
    alert_rule_test:
      - alertname: PapiNoEvents
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: papi, instance: bare, severity: info}
            exp_annotations:
              summary: A host is scraped, but gives no event
              description: 'Run `sudo pcp papi fleet` on bare to see why.'
