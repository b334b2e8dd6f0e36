/*
 * The floor: an agent that returns constants, through libpcp_pmda's stock fetch.  What a fetch
 * from it costs, a fetch of as many values from any agent costs too.
 */
#include <stdio.h>
#include <stdlib.h>

#include <pcp/pmapi.h>
#include <pcp/pmda.h>

enum {
    METRICS = 32,
};

static int constant(pmdaMetric *metric, unsigned instance, pmAtomValue *value)
{
    (void)metric;
    (void)instance;
    value->ll = 1;
    return PMDA_FETCH_STATIC;
}

int main(int argc, char **argv)
{
    static pmdaInterface dispatch;
    static pmdaMetric metrics[METRICS];
    static pmdaIndom indom;

    int count = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (count <= 0) {
        fputs("usage: floor DOMAIN INSTANCES LOG\n", stderr);
        return EXIT_FAILURE;
    }
    indom.it_numinst = count;
    indom.it_set = calloc((size_t)count, sizeof(*indom.it_set));
    if (indom.it_set == NULL)
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++) {
        indom.it_set[i].i_inst = i;
        if (asprintf(&indom.it_set[i].i_name, "cpu%d", i) < 0)
            return EXIT_FAILURE;
    }
    for (unsigned i = 0; i < METRICS; i++)
        metrics[i].m_desc = (pmDesc){
            .pmid = PMDA_PMID(0, i),
            .type = PM_TYPE_64,
            .sem = PM_SEM_COUNTER,
            .units = PMDA_PMUNITS(0, 0, 1, 0, 0, PM_COUNT_ONE),
        };

    pmSetProgname(argv[0]);
    pmdaDaemon(&dispatch, PMDA_INTERFACE_7, pmGetProgname(), (int)strtol(argv[1], NULL, 10),
               argv[3], NULL);
    pmdaOpenLog(&dispatch);
    pmdaSetFlags(&dispatch, PMDA_EXT_FLAG_DIRECT);
    pmdaSetFetchCallBack(&dispatch, constant);
    pmdaInit(&dispatch, &indom, 1, metrics, METRICS);
    pmdaConnect(&dispatch);
    pmdaMain(&dispatch);
    return EXIT_SUCCESS;
}
