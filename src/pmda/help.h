/* Help text: the `help` file's for fixed metrics and instance domains, the catalog's for events. */
#ifndef PMDA_HELP_H
#define PMDA_HELP_H

/* PCP's text request.  The text lasts until the next call. */
int help_answer(int ident, int type, char **text);
void help_finish(void);

#endif
