/*
 * Eight threads share COUNT page faults or instructions, and hop between the CPUs as they go.
 * Four exist when "ready" is printed.  After a line of input the other four start and all do
 * their work, one at a time with -s; then "done" is printed, and another line ends the program.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#define USAGE "usage: threads [-s] pages|instructions COUNT"

enum {
    THREADS = 8,
    HOPS = 5
};

static void (*work)(uint64_t);
static uint64_t total;
static bool serial;
static int cpus[CPU_SETSIZE], cpu_count;
static pthread_barrier_t go;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void *run(void *argument)
{
    int index = *(const int *)argument;

    pthread_barrier_wait(&go);
    for (int hop = 0; hop < HOPS; hop++) {
        uint64_t piece = (uint64_t)index * HOPS + (uint64_t)hop, pieces = (uint64_t)THREADS * HOPS;

        if (serial)
            pthread_mutex_lock(&turn);
        work_pin(cpus[(index + hop) % cpu_count]);
        work(total / pieces + (piece < total % pieces));
        if (serial)
            pthread_mutex_unlock(&turn);
    }
    return NULL;
}

static void find_cpus(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
        err(1, "sched_getaffinity");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[cpu_count++] = cpu;
}

static void say_and_wait(const char *word)
{
    puts(word);
    fflush(stdout);
    work_wait();
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int indexes[THREADS];

    for (int option; (option = getopt(argc, argv, "s")) != -1;) {
        if (option != 's')
            errx(2, USAGE);
        serial = true;
    }
    if (optind != argc - 2)
        errx(2, USAGE);
    if (strcmp(argv[optind], "pages") == 0)
        work = work_pages;
    else if (strcmp(argv[optind], "instructions") == 0)
        work = work_instructions;
    else
        errx(2, USAGE);
    total = work_number(argv[optind + 1]);
    find_cpus();
    pthread_barrier_init(&go, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        if (i == THREADS / 2)
            say_and_wait("ready");
        indexes[i] = i;
        if (pthread_create(&threads[i], NULL, run, &indexes[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    say_and_wait("done");
    return 0;
}
