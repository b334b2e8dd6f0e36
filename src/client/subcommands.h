/*
 * The subcommands of pcp-papi.  Each takes the arguments from its own name on, and returns the
 * program's exit status.
 */
#ifndef CLIENT_SUBCOMMANDS_H
#define CLIENT_SUBCOMMANDS_H

int run_derive(int argc, char **argv);
int run_fleet(int argc, char **argv);
int run_import(int argc, char **argv);
int run_jobs(int argc, char **argv);
int run_list(int argc, char **argv);
int run_stat(int argc, char **argv);
int run_top(int argc, char **argv);
int run_verify(int argc, char **argv);

#endif
