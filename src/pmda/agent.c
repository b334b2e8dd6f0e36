#include "pmda/agent.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/memory.h"
#include "core/configured.h"
#include "core/core.h"
#include "core/counter.h"
#include "core/scoped_event.h"
#include "event/catalog.h"
#include "event/library.h"
#include "event/tracepoints.h"
#include "metric/metrics.h"
#include "pmda/access.h"
#include "pmda/fetch.h"
#include "pmda/fixed.h"
#include "pmda/help.h"
#include "pmda/instances.h"
#include "pmda/labels.h"
#include "pmda/names.h"
#include "pmda/values.h"

/* No answer may take a second, and one step of the work can take nearly half of that. */
#define REQUEST_TIME (500 * MILLISECOND)
#define DSO_REQUEST_TIME (3 * SECOND)

static struct {
    bool daemon;
    bool config_required;
    char *config_path;
    char *state_directory;
    struct config *config;
    struct config *candidate; /* read again, and still being checked */
    size_t checked;           /* of its entries */
} agent;

static void go_on_reloading(void);
static struct timer reload_timer = {.fire = go_on_reloading};

char *agent_config_path(const struct agent_options *options)
{
    return options->config != NULL
               ? mem_strdup(options->config)
               : mem_printf("%s/hwpapi/papi.conf", pmGetConfig("PCP_SYSCONF_DIR"));
}

char *agent_state_directory(const struct agent_options *options)
{
    return options->state_directory != NULL
               ? mem_strdup(options->state_directory)
               : mem_printf("%s/config/hwpapi", pmGetConfig("PCP_VAR_DIR"));
}

static void set_deadline(uint64_t began)
{
    deadline_set(began + (agent.daemon ? REQUEST_TIME : DSO_REQUEST_TIME));
}

static void begin_request(void)
{
    set_deadline(agent.daemon ? loop_waiting_since() : clock_now());
    access_forget();
    scoped_events_trim(false);

    bool freed = metrics_trim(false);

    if (catalog_trim(false) || freed)
        (void)malloc_trim(0);
}

static struct session *caller(const pmdaExt *pmda)
{
    begin_request();
    if (!agent.daemon)
        loop_catch_up();
    return session_of(pmda->e_context);
}

/* An idle agent never wakes, so this is when what a client has made it keep is given back. */
static void on_end_context(int context)
{
    session_end(context);
    scoped_events_trim(true);

    bool freed = metrics_trim(counters_all()->count == 0);

    freed |= catalog_trim(true);
    if (fetch_trim() || freed)
        (void)malloc_trim(0);
}

static int on_fetch(int count, pmID *pmids, pmdaResult **result, pmdaExt *pmda)
{
    *result = fetch_answer(caller(pmda), pmda->e_prof, pmids, count);
    return 0;
}

static int on_store(pmdaResult *request, pmdaExt *pmda)
{
    int error = fixed_store(caller(pmda), request);

    /* libpcp_pmda's loop frees the request but not its values, which have a buffer to themselves.
     */
    if (agent.daemon && request->numpmid > 0 && __pmUnpinPDUBuf(request->vset[0]))
        request->numpmid = 0;
    return error;
}

static int on_desc(pmID pmid, pmDesc *desc, pmdaExt *pmda)
{
    begin_request();

    struct metric metric;
    const struct event *event = metric_of(pmid, &metric);
    const struct fixed *fixed = event == NULL ? fixed_by_pmid(pmid) : NULL;

    session_looked_up(pmda->e_context);
    if (event == NULL && fixed == NULL)
        return PM_ERR_PMID;
    *desc = event != NULL ? metric_desc(metric, event) : fixed_desc(fixed);
    return 0;
}

static int on_instance(pmInDom indom, int id, char *name, pmInResult **answer, pmdaExt *pmda)
{
    return instances_answer(caller(pmda), indom, id, name, answer);
}

static int on_label(int ident, int type, pmLabelSet **sets, pmdaExt *pmda)
{
    return labels_answer(caller(pmda), ident, type, sets, pmda);
}

static int on_text(int ident, int type, char **text, pmdaExt *pmda)
{
    (void)pmda;
    begin_request();
    return help_answer(ident, type, text);
}

static int on_pmid(const char *name, pmID *pmid, pmdaExt *pmda)
{
    begin_request();
    session_looked_up(pmda->e_context);
    return names_pmid(name, pmid);
}

static int on_name(pmID pmid, char ***names, pmdaExt *pmda)
{
    begin_request();

    char *name = names_of(pmid);

    (void)pmda;
    if (name == NULL)
        return PM_ERR_PMID;
    *names = names_pack(&name, 1);
    free(name);
    return 1;
}

static int on_children(const char *name, int traverse, char ***children, int **status,
                       pmdaExt *pmda)
{
    (void)pmda;
    begin_request();
    return names_children(name, traverse, children, status);
}

static int on_attribute(int context, int attribute, const char *value, int length, pmdaExt *pmda)
{
    (void)pmda;
    session_learn(context, attribute, value, length > 0 ? (size_t)length : 0);
    return 0;
}

static void keep_pooled_values(pmdaResult *result)
{
    (void)result;
}

void agent_prepare(const struct agent_options *options)
{
    struct reason why;

    agent.daemon = options->daemon;
    set_deadline(clock_now());
    agent.config_required = options->config != NULL;
    agent.config_path = agent_config_path(options);
    agent.state_directory = agent_state_directory(options);
    agent.config = mem_alloc(1, sizeof(*agent.config));
    if (config_load(agent.config, agent.config_path, agent.config_required, &why) < 0) {
        /* The file may have been meant to keep people out. */
        log_error("%s", why.text);
        log_error(
            "using the defaults, for root and PCP's own user only, until the config is mended");
        config_defaults(agent.config);
        agent.config->user_rights = agent.config->remote_rights = 0;
    }
    access_start();
    library_start();
    (void)tracepoints_load(NULL); /* only root may read tracefs */
    core_prepare(agent.config, agent.daemon);
}

static void install_callbacks(pmdaInterface *dispatch)
{
    dispatch->version.seven.fetch = on_fetch;
    dispatch->version.seven.store = on_store;
    dispatch->version.seven.desc = on_desc;
    dispatch->version.seven.instance = on_instance;
    dispatch->version.seven.label = on_label;
    dispatch->version.seven.text = on_text;
    dispatch->version.seven.pmid = on_pmid;
    dispatch->version.seven.name = on_name;
    dispatch->version.seven.children = on_children;
    dispatch->version.seven.attribute = on_attribute;
    pmdaSetEndContextCallBack(dispatch, on_end_context);
    pmdaSetCommFlags(dispatch, PMDA_FLAG_AUTHORIZE | PMDA_FLAG_CONTAINER);
    if (agent.daemon)
        pmdaSetResultCallBack(dispatch, keep_pooled_values);
    pmdaInit(dispatch, NULL, 0, NULL, 0);
}

/* The daemon has made it while root.  The DSO may be the first to run, and as any user. */
static const char *directory_for_ids(void)
{
    if (agent.daemon || mkdir(agent.state_directory, 0755) == 0 || errno == EEXIST)
        return agent.state_directory;
    log_warning("cannot make %s (%s), so the PMIDs of native events hold for this run only",
                agent.state_directory, strerror(errno));
    return NULL;
}

void agent_start(pmdaInterface *dispatch)
{
    view_set_domain(dispatch->domain);
    install_callbacks(dispatch);
    values_start(agent.daemon);
    sessions_start(!agent.daemon);
    providers_start(providers);
    catalog_start(directory_for_ids());
    catalog_set_tables(agent.config->tables);
    metrics_start(agent.config_path);
    core_start(agent.state_directory);
}

static void drop_candidate(void)
{
    if (agent.candidate != NULL)
        config_free(agent.candidate);
    free(agent.candidate);
    agent.candidate = NULL;
    timer_set(&reload_timer, NEVER);
}

static void refuse_candidate(const struct reason *why)
{
    log_error("%s", why->text);
    log_error("the running config stays in force");
    catalog_set_tables(agent.config->tables);
    drop_candidate();
}

static void go_on_reloading(void)
{
    struct config *config = agent.candidate;
    struct reason why;
    int status = configured_check(config, &agent.checked, &why);

    if (status < 0) {
        refuse_candidate(&why);
    } else if (status > 0) {
        timer_set(&reload_timer, 0);
    } else {
        core_configure(config);
        agent.candidate = agent.config;
        agent.config = config;
        drop_candidate();
        log_info("reloaded %s", agent.config_path);
    }
}

void agent_reload(void)
{
    struct reason why;

    set_deadline(loop_waiting_since());
    catalog_rescan();
    drop_candidate();
    agent.candidate = mem_alloc(1, sizeof(*agent.candidate));
    agent.checked = 0;
    if (config_load(agent.candidate, agent.config_path, agent.config_required, &why) < 0) {
        refuse_candidate(&why);
        return;
    }
    /* Its events may be the vendor's. */
    catalog_set_tables(agent.candidate->tables);
    go_on_reloading();
}

void agent_finish(void)
{
    drop_candidate();
    sessions_finish();
    core_finish();
    fetch_finish();
    values_finish();
    help_finish();
    metrics_finish();
    catalog_finish();
    library_finish();
    loop_finish();
    config_free(agent.config);
    free(agent.config);
    free(agent.config_path);
    free(agent.state_directory);
    memset(&agent, 0, sizeof(agent));
}

void papi_init(pmdaInterface *dispatch)
{
    static char name[] = "hwpapi";

    pmdaDSO(dispatch, PMDA_INTERFACE_7, name, NULL);
    if (strcmp(pmGetProgname(), "pmcd") == 0) {
        log_error("pmda_papi.so cannot run inside pmcd, which has neither the rights nor the "
                  "timers for it: install the daemon, pmdapapi");
        dispatch->status = PM_ERR_NYI;
    }
    if (dispatch->status != 0)
        return;
    if (agent.config != NULL)
        agent_finish();
    agent_prepare(
        &(struct agent_options){getenv("PMDAPAPI_CONFIG"), getenv("PMDAPAPI_STATE"), false});
    agent_start(dispatch);
}
