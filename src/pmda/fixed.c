#include "pmda/fixed.h"

#include <stdlib.h>

#include "base/deadline.h"
#include "base/memory.h"
#include "core/control.h"
#include "core/define.h"
#include "core/saved.h"
#include "core/status.h"
#include "event/catalog.h"
#include "pmda/facts.h"
#include "pmda/fleet.h"
#include "pmda/formulas.h"
#include "pmda/states.h"
#include "pmda/targets.h"
#include "pmda/values.h"

#define CONTROL SERIAL_NONE, .right = RIGHT_CONTROL
#define PUBLIC SERIAL_NONE, .right = 0
#define PER(serial) serial, .right = 0

static pmValueSet *own_answer(const struct query *query)
{
    pmValueSet *set = values_new(query->pmid, 1);

    values_add_string(set, PM_IN_NULL,
                      query->session->answer != NULL ? query->session->answer : "");
    return set;
}

/* Clusters 0 to 15 are for these; the events have the rest. */
static const struct fixed table[] = {
    {"papi.control.enable", 1, 0, KIND_TEXT, CONTROL, .store_text = control_enable},
    {"papi.control.reset", 1, 1, KIND_TEXT, CONTROL, .store_text = control_reset},
    {"papi.control.disable", 1, 2, KIND_TEXT, CONTROL, .store_text = control_disable},
    {"papi.control.status", 1, 3, KIND_TEXT, CONTROL, .text = status_of_host},
    {"papi.control.auto_enable", 1, 4, KIND_SECONDS, CONTROL, .number = facts_auto_enable,
     .store_number = control_auto_enable},
    {"papi.control.multiplex", 1, 5, KIND_SETTING, CONTROL, .number = facts_multiplex,
     .store_number = control_multiplex},
    {"papi.control.attach", 1, 6, KIND_TEXT, PUBLIC, .store_text = control_attach},
    {"papi.control.detach", 1, 7, KIND_TEXT, PUBLIC, .store_text = control_detach},
    {"papi.control.suspend", 1, 8, KIND_TEXT, CONTROL, .text = status_of_holds,
     .store_text = control_suspend},
    {"papi.control.define", 1, 9, KIND_TEXT, PUBLIC, .values = own_answer,
     .store_own = define_entry},
    {"papi.control.reload", 1, 10, KIND_TEXT, CONTROL, .store_text = control_reload},

    {"papi.available.num_counters", 2, 0, KIND_CAPACITY, PUBLIC, .number = facts_counters},
    {"papi.available.version", 2, 1, KIND_TEXT, PUBLIC, .text = facts_papi_version},
    {"papi.available.events", 2, 2, KIND_TEXT, PUBLIC, .text = facts_events, .probes = true},
    {"papi.available.missing", 2, 3, KIND_TEXT, PUBLIC, .text = facts_missing, .probes = true},
    {"papi.available.pmus", 2, 4, KIND_TEXT, PUBLIC, .text = facts_pmus},
    {"papi.available.tables", 2, 5, KIND_TEXT, PUBLIC, .text = facts_tables},
    {"papi.available.presets", 2, 6, KIND_TEXT, PUBLIC, .text = facts_preset_source},
    {"papi.available.reason", 2, 7, KIND_TEXT, PUBLIC, .text = facts_no_hardware},
    {"papi.available.cgroups_left_out", 2, 8, KIND_TEXT, SERIAL_NONE, .right = RIGHT_READ_CGROUPS,
     .text = facts_cgroups_left_out},
    {"papi.available.vendor", 2, 9, KIND_TEXT, PUBLIC, .text = facts_vendor_source},
    {"papi.available.libraries", 2, 10, KIND_TEXT, PUBLIC, .text = facts_libraries},
    {"papi.available.libpfm", 2, 11, KIND_TEXT, PUBLIC, .text = facts_libpfm},

    {"papi.event.state", 3, 0, KIND_TEXT, PER(SERIAL_EVENT), .values = states_state},
    {"papi.event.reason", 3, 1, KIND_TEXT, PER(SERIAL_EVENT), .values = states_reason},
    {"papi.event.engine", 3, 2, KIND_TEXT, PER(SERIAL_EVENT), .values = states_engine},
    {"papi.event.coverage", 3, 3, KIND_SHARE, PER(SERIAL_EVENT), .values = states_coverage},
    {"papi.event.time_enabled", 3, 4, KIND_NANOSECONDS, PER(SERIAL_EVENT),
     .values = states_time_enabled},
    {"papi.event.time_running", 3, 5, KIND_NANOSECONDS, PER(SERIAL_EVENT),
     .values = states_time_running},
    {"papi.event.starts", 3, 6, KIND_COUNTER, PER(SERIAL_EVENT), .values = states_starts},
    {"papi.event.holders", 3, 7, KIND_LEVEL, PER(SERIAL_EVENT), .values = states_holders},
    {"papi.event.starved", 3, 8, KIND_FLAG, PER(SERIAL_EVENT), .values = states_starved},

    {"papi.agent.descriptors", 4, 0, KIND_LEVEL, PUBLIC, .level = &env.descriptors},
    {"papi.agent.descriptor_limit", 4, 1, KIND_CAPACITY, PUBLIC, .level = &env.descriptor_budget},
    {"papi.agent.event_sets", 4, 2, KIND_LEVEL, PUBLIC, .level = &env.event_sets},
    {"papi.agent.reads", 4, 3, KIND_COUNTER, PUBLIC, .total = &env.reads},
    {"papi.agent.opens", 4, 4, KIND_COUNTER, PUBLIC, .total = &env.opens},
    {"papi.agent.fetches", 4, 5, KIND_COUNTER, PUBLIC, .total = &core.fetches},
    {"papi.agent.fetch_time", 4, 6, KIND_NANOSECONDS, PUBLIC, .total = &core.fetch_time},
    {"papi.agent.refusals", 4, 7, KIND_COUNTER, PUBLIC, .total = &core.refusals},
    {"papi.agent.clients", 4, 8, KIND_LEVEL, PUBLIC, .number = facts_clients},
    {"papi.agent.lost", 4, 9, KIND_COUNTER, PUBLIC, .total = &env.lost},
    {"papi.agent.dropped", 4, 10, KIND_COUNTER, PUBLIC, .total = &env.dropped},
    {"papi.agent.unseen_switches", 4, 11, KIND_COUNTER, PUBLIC, .total = &env.unseen_switches},
    {"papi.agent.fleet", 4, 12, KIND_FLAG, PUBLIC, .values = fleet_is_on},

    {"papi.cgroup.events", 5, 0, KIND_LEVEL, PER(SERIAL_CGROUP), .of_target = write_events},
    {"papi.cgroup.exited", 5, 1, KIND_FLAG, PER(SERIAL_CGROUP), .of_target = write_exited},
    {"papi.cgroup.container", 5, 2, KIND_NAME, PER(SERIAL_CGROUP), .of_target = write_container},
    {"papi.cgroup.job", 5, 3, KIND_NAME, PER(SERIAL_CGROUP), .of_target = write_job},
    {"papi.cgroup.uid", 5, 4, KIND_SETTING, PER(SERIAL_CGROUP), .of_target = write_uid},
    {"papi.cgroup.owner", 5, 5, KIND_NAME, PER(SERIAL_CGROUP), .of_target = write_owner},
    {"papi.cgroup.start_time", 5, 6, KIND_MOMENT, PER(SERIAL_CGROUP),
     .of_target = write_start_time},
    {"papi.cgroup.end_time", 5, 7, KIND_MOMENT, PER(SERIAL_CGROUP), .of_target = write_end_time},
    {"papi.cgroup.complete", 5, 8, KIND_TEXT, PER(SERIAL_CGROUP), .of_target = write_complete},
    {"papi.cgroup.coverage", 5, 9, KIND_SHARE, PER(SERIAL_CGROUP), .of_target = write_coverage},
    {"papi.cgroup.step", 5, 10, KIND_NAME, PER(SERIAL_CGROUP), .of_target = write_step},

    {"papi.proc.exited", 6, 0, KIND_FLAG, PER(SERIAL_PROC), .of_target = write_exited},

    {"papi.perprocess.exited", 7, 0, KIND_FLAG, PER(SERIAL_PERPROCESS),
     .of_task = write_task_exited},
    {"papi.perprocess.cgroup", 7, 1, KIND_TEXT, PER(SERIAL_PERPROCESS),
     .of_task = write_task_cgroup},
    {"papi.perthread.exited", 8, 0, KIND_FLAG, PER(SERIAL_PERTHREAD), .of_task = write_task_exited},
    {"papi.perthread.pid", 8, 1, KIND_SETTING, PER(SERIAL_PERTHREAD), .of_task = write_task_pid},
    {"papi.percommand.exits", 9, 0, KIND_COUNTER, PER(SERIAL_PERCOMMAND),
     .of_task = write_task_exits},

    {METRIC_PREFIX ".formula", 10, 0, KIND_NAME, PER(SERIAL_METRIC), .values = formulas_formula},
    {METRIC_PREFIX ".reason", 10, 1, KIND_NAME, PER(SERIAL_METRIC), .values = formulas_reason},
    {METRIC_PREFIX ".groups", 10, 2, KIND_NAME, PER(SERIAL_METRIC), .values = formulas_groups},
    {METRIC_PREFIX ".unit", 10, 3, KIND_NAME, PER(SERIAL_METRIC), .values = formulas_unit},
    {METRIC_PREFIX ".title", 10, 4, KIND_NAME, PER(SERIAL_METRIC), .values = formulas_title},
    {METRIC_PREFIX ".signature", 10, 5, KIND_SETTING, PUBLIC, .number = formulas_signature},
};

const struct fixed *fixed_table(size_t *count)
{
    *count = COUNT_OF(table);
    return table;
}

const struct fixed *fixed_by_pmid(pmID pmid)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (view_fixed_pmid(table[i].cluster, table[i].item) == pmid)
            return &table[i];
    }
    return NULL;
}

pmDesc fixed_desc(const struct fixed *metric)
{
    static const pmDesc kinds[] = {
        [KIND_TEXT] = {.type = PM_TYPE_STRING, .sem = PM_SEM_INSTANT},
        [KIND_NAME] = {.type = PM_TYPE_STRING, .sem = PM_SEM_DISCRETE},
        [KIND_MOMENT] = {.type = PM_TYPE_DOUBLE,
                         .sem = PM_SEM_DISCRETE,
                         .units = {.dimTime = 1, .scaleTime = PM_TIME_SEC}},
        [KIND_SETTING] = {.type = PM_TYPE_U32, .sem = PM_SEM_DISCRETE},
        [KIND_SECONDS] = {.type = PM_TYPE_U32,
                          .sem = PM_SEM_DISCRETE,
                          .units = {.dimTime = 1, .scaleTime = PM_TIME_SEC}},
        [KIND_CAPACITY] = {.type = PM_TYPE_U32, .sem = PM_SEM_DISCRETE, .units = {.dimCount = 1}},
        [KIND_FLAG] = {.type = PM_TYPE_U32, .sem = PM_SEM_INSTANT},
        [KIND_LEVEL] = {.type = PM_TYPE_U32, .sem = PM_SEM_INSTANT, .units = {.dimCount = 1}},
        [KIND_SHARE] = {.type = PM_TYPE_DOUBLE, .sem = PM_SEM_INSTANT},
        [KIND_COUNTER] = {.type = PM_TYPE_U64, .sem = PM_SEM_COUNTER, .units = {.dimCount = 1}},
        [KIND_NANOSECONDS] = {.type = PM_TYPE_U64,
                              .sem = PM_SEM_COUNTER,
                              .units = {.dimTime = 1, .scaleTime = PM_TIME_NSEC}},
    };
    pmDesc desc = kinds[metric->kind];

    desc.pmid = view_fixed_pmid(metric->cluster, metric->item);
    desc.indom = view_indom(metric->serial);
    return desc;
}

pmValueSet *fixed_fetch(const struct fixed *metric, const struct query *query)
{
    if ((query->session->rights & metric->right) != metric->right)
        return values_none(query->pmid, PM_ERR_PERMISSION);
    if (metric->probes && !catalog_probe_fixed())
        return values_none(query->pmid, PM_ERR_AGAIN);
    if (metric->values != NULL)
        return metric->values(query);
    if (metric->of_target != NULL || metric->of_task != NULL)
        return targets_values(metric, query);

    pmValueSet *set = values_new(query->pmid, 1);

    if (metric->kind == KIND_TEXT) {
        char *text = metric->text != NULL ? metric->text() : NULL;

        values_add_string(set, PM_IN_NULL, text != NULL ? text : "");
        free(text);
    } else if (metric->total != NULL) {
        values_add_u64(set, PM_IN_NULL, *metric->total);
    } else {
        values_add_u32(set, PM_IN_NULL,
                       (uint32_t)(metric->level != NULL ? *metric->level : metric->number()));
    }
    return set;
}

static int check_store(const struct session *session, const pmValueSet *set)
{
    const struct fixed *metric = fixed_by_pmid(set->pmid);

    if (metric == NULL ||
        (metric->store_text == NULL && metric->store_own == NULL && metric->store_number == NULL) ||
        (session->rights & metric->right) != metric->right)
        return PM_ERR_PERMISSION;
    if (set->numval != 1 || (set->valfmt == PM_VAL_INSITU) != (metric->kind != KIND_TEXT))
        return PM_ERR_BADSTORE;
    if (metric->kind == KIND_TEXT && (set->vlist[0].value.pval->vtype != PM_TYPE_STRING ||
                                      set->vlist[0].value.pval->vlen < PM_VAL_HDR_SIZE))
        return PM_ERR_BADSTORE;
    return 0;
}

static int apply_store(struct session *session, const struct fixed *metric, const pmValue *value)
{
    if (metric->store_number != NULL)
        return metric->store_number(session, (uint32_t)value->value.lval);

    char *text = mem_strndup((const char *)value->value.pval + PM_VAL_HDR_SIZE,
                             (size_t)value->value.pval->vlen - PM_VAL_HDR_SIZE);
    int error = metric->store_own != NULL ? metric->store_own(session, text)
                                          : metric->store_text(session, text);

    free(text);
    return error;
}

int fixed_store(struct session *session, const pmdaResult *request)
{
    pmValueSet *const *sets = request->vset;
    bool saving = false; /* enabled events or holds may have changed */
    int error = 0;

    for (int i = 0; error == 0 && i < request->numpmid; i++)
        error = check_store(session, sets[i]);
    core.refusals += error < 0;
    for (int i = 0; error == 0 && i < request->numpmid; i++) {
        const struct fixed *metric = fixed_by_pmid(sets[i]->pmid);

        saving |= metric->kind == KIND_TEXT && metric->right == RIGHT_CONTROL;
        if (i > 0 && deadline_long_passed())
            error = control_refuse(session, metric->name, PM_ERR_AGAIN,
                                   "the store ran out of time before this metric and those after "
                                   "it: store them again");
        else
            error = apply_store(session, metric, &sets[i]->vlist[0]);
    }
    if (saving)
        saved_write();
    return error;
}
