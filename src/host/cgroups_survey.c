/* What a cgroup's files and processes say of its past and its user. */
#include "host/cgroups.h"

#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/cgroups_tree.h"
#include "host/sysfs.h"

/* Slurm puts a task into its cgroup a moment before that gives up root. */
#define SETTLED_AFTER (2 * SECOND)

enum {
    FOLDERS_SURVEYED = 32,
    PROCESSES_A_FOLDER = 8,
    START_FIELD = 20, /* of /proc/PID/stat, after the command */
};

bool cgroup_is_unused(const struct cgroup *cgroup)
{
    char text[1024];

    /* In this order: the time of a task that is running may not have been added yet. */
    return sysfs_read(text, sizeof(text), "%s%s/cgroup.events", tree_mount(), cgroup->path) > 0 &&
           strstr(text, "populated 0") != NULL &&
           sysfs_read(text, sizeof(text), "%s%s/cpu.stat", tree_mount(), cgroup->path) > 0 &&
           strncmp(text, "usage_usec 0\n", strlen("usage_usec 0\n")) == 0;
}

/* In nanoseconds, or 0. */
static uint64_t age_of(long pid)
{
    char line[2048];
    struct timespec now;
    const char *field =
        sysfs_read(line, sizeof(line), "/proc/%ld/stat", pid) > 0 ? strrchr(line, ')') : NULL;

    for (int i = 0; i < START_FIELD && field != NULL; i++)
        field = strchr(field + 1, ' ');
    if (field == NULL || clock_gettime(CLOCK_BOOTTIME, &now) < 0)
        return 0;
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec -
           strtoull(field, NULL, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static void survey_folder(const char *folder, bool holds_tasks, struct cgroup_survey *survey)
{
    char path[PATH_MAX];
    char line[32];
    struct stat status;

    (void)snprintf(path, sizeof(path), "%s/cgroup.procs", folder);

    FILE *file = fopen(path, "re");

    for (int i = 0; file != NULL && i < PROCESSES_A_FOLDER && fgets(line, sizeof(line), file);
         i++) {
        long pid = strtol(line, NULL, 10);
        uint64_t age = age_of(pid);
        uint64_t started_at = clock_wall(clock_now()) - age;

        if (age != 0 && (survey->started_at == 0 || started_at < survey->started_at))
            survey->started_at = started_at;
        (void)snprintf(path, sizeof(path), "/proc/%ld", pid);
        if (holds_tasks && (!survey->has_user || survey->user == 0) && stat(path, &status) == 0 &&
            (status.st_uid != 0 || age > SETTLED_AFTER)) {
            survey->has_user = true;
            survey->user = status.st_uid;
        }
    }
    if (file != NULL)
        (void)fclose(file);
}

/* In v2 all of a job's cgroups are root's.  Its user's tasks are in job_N/step_N/user/. */
static void survey_processes(char *top, bool is_job, struct cgroup_survey *survey)
{
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    int folders = 0;

    for (const FTSENT *entry;
         walk != NULL && folders < FOLDERS_SURVEYED && (entry = fts_read(walk));) {
        const char *below = entry->fts_path + strlen(top);

        if (entry->fts_info != FTS_D)
            continue;
        folders++;
        survey_folder(entry->fts_path,
                      is_job && strstr(below, "/user") != NULL &&
                          strstr(entry->fts_path, "_extern") == NULL,
                      survey);
    }
    if (walk != NULL)
        (void)fts_close(walk);
}

struct cgroup_survey cgroup_survey(const struct cgroup *cgroup, bool processes_too)
{
    struct cgroup_survey survey = {0};
    bool is_job = cgroup->container.job != NULL;
    const char *uid = is_job ? strstr(cgroup->path, "/uid_") : NULL;
    char full[PATH_MAX];
    struct stat status;

    (void)snprintf(full, sizeof(full), "%s%s", tree_mount(), cgroup->path);
    if (uid != NULL)
        survey = (struct cgroup_survey){true, (uid_t)strtoul(uid + strlen("/uid_"), NULL, 10), 0};
    if (stat(full, &status) < 0 || status.st_ino != cgroup->inode)
        return survey;
    if (!is_job)
        survey = (struct cgroup_survey){true, status.st_uid, 0};
    if (processes_too)
        survey_processes(full, is_job && uid == NULL, &survey);
    return survey;
}
