/* What the agent and pcp-papi must agree on, beyond the names of metrics. */
#ifndef BASE_PROTOCOL_H
#define BASE_PROTOCOL_H

/* "t1234" attaches one thread.  Its instance in papi.proc is its id with this bit set. */
#define THREAD_MARK 't'
enum {
    THREAD_INSTANCE = 1 << 30
};

/* The first field of a line of papi.control.define: where the event has values. */
#define REACH_ANY "any"
#define REACH_CPUS "cpus"   /* on some CPUs only, by its definition */
#define REACH_BOXES "boxes" /* papi.uncore and papi.system */
#define REACH_HOST "host"   /* papi.system */

/* In an event's help, what begins the line that says why it has no value on this host. */
#define NOT_COUNTABLE "Not countable here: "

#endif
