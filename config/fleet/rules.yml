# Recording rules and alerts for a scrape of papi.fleet.  Rates are per second, in base units.
# A ratio has no value while its divisor stands still.
groups:
  - name: papi-instances
    interval: 15s
    rules:
      - record: instance:papi_page_faults:rate1m
        expr: rate(papi_system_perf_PAGE_FAULTS[1m])
      - record: instance:papi_context_switches:rate1m
        expr: rate(papi_system_perf_CONTEXT_SWITCHES[1m])
      - record: instance:papi_cycles:rate1m
        expr: rate(papi_system_TOT_CYC[1m])
      - record: instance:papi_instructions:rate1m
        expr: rate(papi_system_TOT_INS[1m])
      - record: instance:papi_cache_misses:rate1m
        expr: rate(papi_system_perf_CACHE_MISSES[1m])
      - record: instance:papi_flops:rate1m
        expr: rate(papi_system_FP_OPS[1m])
      - record: instance:papi_instructions_per_cycle:ratio_rate1m
        expr: instance:papi_instructions:rate1m / (instance:papi_cycles:rate1m > 0)
      - record: instance:papi_cache_misses_per_instruction:ratio_rate1m
        expr: instance:papi_cache_misses:rate1m / (instance:papi_instructions:rate1m > 0)
      - record: instance_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_system_pipeline_retired_ops[1m])
          / (rate(papi_system_pipeline_issued_ops[1m]) > 0)
          * rate(papi_system_pipeline_issued_slots[1m])
          / (rate(papi_system_pipeline_slots[1m]) > 0)
        labels: {category: retiring}
      - record: instance_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_system_pipeline_frontend_slots[1m])
          / (rate(papi_system_pipeline_slots[1m]) > 0)
        labels: {category: frontend}
      - record: instance_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_system_pipeline_backend_slots[1m])
          / (rate(papi_system_pipeline_slots[1m]) > 0)
        labels: {category: backend}
      - record: instance_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          clamp_min(
            1 - instance_category:papi_pipeline_slots:ratio_rate1m{category="retiring"}
            - ignoring(category) instance_category:papi_pipeline_slots:ratio_rate1m{category="frontend"}
            - ignoring(category) instance_category:papi_pipeline_slots:ratio_rate1m{category="backend"},
            0)
        labels: {category: bad_speculation}
      - record: instance:papi_memory_bytes:rate1m
        expr: rate(papi_system_memory_total_bytes[1m])
      - record: instance_direction:papi_memory_bytes:rate1m
        expr: rate(papi_system_memory_read_bytes[1m])
        labels: {direction: read}
      - record: instance_direction:papi_memory_bytes:rate1m
        expr: rate(papi_system_memory_write_bytes[1m])
        labels: {direction: write}
      - record: instance_domain:papi_energy_joules:rate1m
        expr: rate(papi_system_energy_package[1m])
        labels: {domain: package}
      - record: instance_domain:papi_energy_joules:rate1m
        expr: rate(papi_system_energy_dram[1m])
        labels: {domain: dram}
      - record: instance_event:papi_coverage:ratio_rate1m
        expr: rate(papi_event_time_running[1m]) / (rate(papi_event_time_enabled[1m]) > 0)
  # Containers and batch jobs that lie in no other, so any sum of these counts nothing twice.
  - name: papi-containers
    interval: 15s
    rules:
      - record: container:papi_cpu_seconds:rate1m
        expr: rate(papi_cgroup_perf_TASK_CLOCK{summable="yes"}[1m]) / 1e9
      - record: container:papi_page_faults:rate1m
        expr: rate(papi_cgroup_perf_PAGE_FAULTS{summable="yes"}[1m])
      - record: container:papi_context_switches:rate1m
        expr: rate(papi_cgroup_perf_CONTEXT_SWITCHES{summable="yes"}[1m])
      - record: container:papi_cycles:rate1m
        expr: rate(papi_cgroup_TOT_CYC{summable="yes"}[1m])
      - record: container:papi_instructions:rate1m
        expr: rate(papi_cgroup_TOT_INS{summable="yes"}[1m])
      - record: container:papi_cache_misses:rate1m
        expr: rate(papi_cgroup_perf_CACHE_MISSES{summable="yes"}[1m])
      - record: container:papi_flops:rate1m
        expr: rate(papi_cgroup_FP_OPS{summable="yes"}[1m])
      - record: container:papi_instructions_per_cycle:ratio_rate1m
        expr: container:papi_instructions:rate1m / (container:papi_cycles:rate1m > 0)
      - record: container:papi_cache_misses_per_instruction:ratio_rate1m
        expr: container:papi_cache_misses:rate1m / (container:papi_instructions:rate1m > 0)
      - record: container_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_cgroup_pipeline_retired_ops{summable="yes"}[1m])
          / (rate(papi_cgroup_pipeline_issued_ops{summable="yes"}[1m]) > 0)
          * rate(papi_cgroup_pipeline_issued_slots{summable="yes"}[1m])
          / (rate(papi_cgroup_pipeline_slots{summable="yes"}[1m]) > 0)
        labels: {category: retiring}
      - record: container_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_cgroup_pipeline_frontend_slots{summable="yes"}[1m])
          / (rate(papi_cgroup_pipeline_slots{summable="yes"}[1m]) > 0)
        labels: {category: frontend}
      - record: container_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          rate(papi_cgroup_pipeline_backend_slots{summable="yes"}[1m])
          / (rate(papi_cgroup_pipeline_slots{summable="yes"}[1m]) > 0)
        labels: {category: backend}
      - record: container_category:papi_pipeline_slots:ratio_rate1m
        expr: |
          clamp_min(
            1 - container_category:papi_pipeline_slots:ratio_rate1m{category="retiring"}
            - ignoring(category) container_category:papi_pipeline_slots:ratio_rate1m{category="frontend"}
            - ignoring(category) container_category:papi_pipeline_slots:ratio_rate1m{category="backend"},
            0)
        labels: {category: bad_speculation}
  # The first three are pmieconf's rules papi.low_coverage, papi.starved and papi.cache_misses.
  - name: papi-alerts
    interval: 15s
    rules:
      - alert: PapiLowCoverage
        expr: instance_event:papi_coverage:ratio_rate1m > 0 < 0.25
        for: 2m
        labels: {severity: info}
        annotations:
          summary: Performance counter values rest on a small sample
          description: '{{ $labels.event }} on {{ $labels.instance }} has a counter for {{ $value | humanizePercentage }} of the time. Count fewer events at once.'
      - alert: PapiStarved
        expr: papi_event_starved == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Performance counter event is starved of counters
          description: '{{ $labels.event }} on {{ $labels.instance }} has no values, since something else holds the counters. papi.event.reason says more.'
      - alert: PapiCacheMissesJumped
        expr: |
          container:papi_cache_misses_per_instruction:ratio_rate1m
            > 3 * container:papi_cache_misses_per_instruction:ratio_rate1m offset 4m
          and container:papi_cache_misses_per_instruction:ratio_rate1m
            > 3 * container:papi_cache_misses_per_instruction:ratio_rate1m offset 10m
          and container:papi_cache_misses:rate1m > 100000
        labels: {severity: info}
        annotations:
          summary: Cache misses of a container have jumped
          description: '{{ $labels.cgroup }} on {{ $labels.instance }} may have a noisy neighbour, or have outgrown the cache.'
      - alert: PapiNoEvents
        expr: papi_agent_fleet unless on(job, instance) papi_system_perf_PAGE_FAULTS
        for: 10m
        labels: {severity: info}
        annotations:
          summary: A host is scraped, but gives no event
          description: 'Run `sudo pcp papi fleet` on {{ $labels.instance }} to see why.'
