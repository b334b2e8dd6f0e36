#include "client/verify/peer.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* Its standard output and error are one. */
static bool spawn(struct peer *peer, const char *const *words)
{
    posix_spawn_file_actions_t actions;
    char *path = mem_printf("PATH=%s", getenv("PATH") != NULL ? getenv("PATH") : "/usr/bin:/bin");
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    bool started = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
    started = started && posix_spawnp(&peer->pid, words[0], &actions, NULL, (char *const *)words,
                                      (char *[]){path, NULL}) == 0;
    posix_spawn_file_actions_destroy(&actions);
    free(path);
    close(input[0]);
    close(output[1]);
    if (started) {
        peer->input = input[1];
        peer->output = mem_check(fdopen(output[0], "r"));
    } else {
        close(input[1]);
        close(output[0]);
        *peer = (struct peer){0};
    }
    return started;
}

static void reap(struct peer *peer)
{
    fclose(peer->output);
    waitpid(peer->pid, NULL, 0);
    *peer = (struct peer){0};
}

/* perf starts its timer, which here is cat, once its counters run. */
void peer_start(struct peer *peer, const char *event, pid_t process)
{
    static const char greeting[] = "counting\n";
    char pid[16];
    char line[512];

    snprintf(pid, sizeof pid, "%d", (int)process);
    if (!spawn(peer,
               (const char *[]){"perf", "stat", "-x,", "-e", event, "-p", pid, "cat", NULL}) ||
        write(peer->input, greeting, strlen(greeting)) < 0)
        return;
    while (fgets(line, sizeof line, peer->output) != NULL && strcmp(line, greeting) != 0)
        continue;
}

/* On a hybrid CPU it has a line for each kind of core, and the process has kept to one. */
long double peer_finish(struct peer *peer)
{
    long double count = -1;
    char line[512];

    if (peer->output == NULL)
        return -1;
    close(peer->input);
    while (fgets(line, sizeof line, peer->output) != NULL) {
        char *end;
        long double number = strtold(line, &end);

        if (end > line && *end == ',' && number > count)
            count = number;
    }
    reap(peer);
    return count;
}

char *peer_version(void)
{
    static const char lead[] = "perf version ";
    struct peer peer = {0};
    char line[128] = "";

    if (!spawn(&peer, (const char *[]){"perf", "--version", NULL}))
        return NULL;
    close(peer.input);

    bool answered = fgets(line, sizeof line, peer.output) != NULL && text_after(line, lead) != NULL;

    reap(&peer);
    return answered ? mem_strndup(line + strlen(lead), strcspn(line + strlen(lead), "\n")) : NULL;
}
