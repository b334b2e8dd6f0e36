/* The agent's PCP domain. 126, the retired papi agent's, now belongs to another agent. */
#define HWPAPI 400
