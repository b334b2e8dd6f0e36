/* What paths and mount tables say: containers, pods, jobs, and where the hierarchy is. */
#include "base/memory.h"
#include "host/cgroups_mount.h"
#include "host/container.h"
#include "scratch.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "5a1c0e2d-7b3f-4c68-9d10-aa11bb22cc33"
#define POD_SLICE                                                                                  \
    "/kubepods.slice/kubepods-burstable.slice/"                                                    \
    "kubepods-burstable-pod5a1c0e2d_7b3f_4c68_9d10_aa11bb22cc33.slice"

/* Each with runtime|id|name|pod|job, or NULL if it is none of these. */
static const char *const paths[][2] = {
    {"/docker/" ID, "docker|" ID "|||"},
    {"/system.slice/docker-" ID ".scope", "docker|" ID "|||"},
    {"/machine.slice/libpod-" ID ".scope", "podman|" ID "|||"},
    {"/libpod_parent/libpod-" ID, "podman|" ID "|||"},
    {"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID ".scope",
     "podman|" ID "|||"},
    {"/default/" ID, "containerd|" ID "|||"},
    {"/system.slice/nerdctl-" ID ".scope", "containerd|" ID "|||"},
    {"/system.slice/containerd.service/kubepods-besteffort-pod" POD ".slice:cri-containerd:" ID,
     "containerd|" ID "||" POD "|"},
    {POD_SLICE "/cri-containerd-" ID ".scope", "containerd|" ID "||" POD "|"},
    {POD_SLICE "/crio-" ID ".scope", "cri-o|" ID "||" POD "|"},
    {"/kubepods/besteffort/pod" POD "/" ID, "kubernetes|" ID "||" POD "|"},
    {POD_SLICE, "kubernetes|||" POD "|"},
    {"/kubepods/pod" POD, "kubernetes|||" POD "|"},
    {"/my-parent/" ID, "|" ID "|||"},
    {"/slurm/uid_1000/job_4711", "slurm||||4711"},
    {"/system.slice/node1_slurmstepd.scope/job_12", "slurm||||12"},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV500", "slurm||||sEKNKTV3WPV500"},
    {"/system.slice/web.service/libpod-payload-" ID, "podman|" ID "|||"},
    {"/lxc.payload.web", "lxc||web||"},
    {"/", NULL},
    {"/docker", NULL},
    {"/docker/" ID "0", NULL},
    {"/system.slice/docker.service", NULL},
    {"/system.slice/docker-" ID ".scope/init.scope", NULL},
    {"/machine.slice/libpod-conmon-" ID ".scope", NULL},
    {POD_SLICE "/crio-conmon-" ID ".scope", NULL},
    {"/kubepods.slice/kubepods-burstable.slice", NULL},
    {"/slurm/uid_1000/job_4711/step_0", "slurm||||4711"},
    {"/slurm/uid_1000/job_4711/step_0/user", NULL},
    {"/batch/job_1/step_0", NULL},
    {"/batch/job_1", NULL},
    {"/batch/sEKNKTV3WPV500", NULL},
    {"/system.slice/slurmstepd.scope/system", NULL},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV5000", NULL},
    {"/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0", "slurm||||sEKNKTV3WPV500"},
    {"/system.slice/web.service/runtime", NULL},
};

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

TEST(runtimes_are_known_by_their_paths)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct container c;

        if (container_recognise(paths[i][0], &c) != (paths[i][1] != NULL))
            fail_msg("wrong about %s", paths[i][0]);

        char *found = mem_printf("%s|%s|%s|%s|%s", or_empty(c.runtime), or_empty(c.id),
                                 or_empty(c.name), or_empty(c.pod), or_empty(c.job));

        assert_string_equal(found, paths[i][1] != NULL ? paths[i][1] : "||||");
        free(found);
        container_clear(&c);
    }
}

TEST(an_id_from_a_damaged_path_is_whole_and_in_that_path)
{
    for (int round = 0; round < 20000; round++) {
        const char *whole = ONE_OF(paths)[0];
        char *path = mem_strndup(whole, roll(2) ? strlen(whole) : 1 + roll(strlen(whole)));
        struct container c;

        path[roll(strlen(path))] = "/-.:a\xff"[roll(6)];
        if (container_recognise(path, &c) && c.id != NULL) {
            assert_int_equal(strspn(c.id, "0123456789abcdef"), 64);
            assert_contains(path, c.id);
        }
        container_clear(&c);
        free(path);
    }
}

TEST(no_summable_cgroup_lies_in_another)
{
    unsigned summable = 0;

    for (int round = 0; round < 20000; round++) {
        const char *above = ONE_OF(paths)[0];
        char *below = mem_printf("%s%s", above, ONE_OF(paths)[0]);

        if (container_is_outermost(above) && container_is_outermost(below))
            fail_msg("%s lies in %s", below, above);
        summable += container_is_outermost(below);
        free(below);
    }
    assert_true(summable > 1000);
}

#define V2 "30 1 0:26 / /sys/fs/cgroup/unified rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V2_PART "29 1 0:26 /docker /mnt/part rw - cgroup2 none rw\n"
#define V1_CPU "31 1 0:27 / /mnt/perf_event rw - cgroup perf_event rw,cpu,name=perf_event\n"
#define V1_PERF "32 1 0:28 / /my\\040groups rw - cgroup cgroup rw,net_cls,perf_event\n"

TEST(the_hierarchy_with_the_controller_is_chosen)
{
    static const char *const tables[][2] = {
        {V1_CPU V2_PART V2, "/sys/fs/cgroup/unified"},
        {V2 V1_PERF V1_CPU, "/my groups"},
        {V2_PART, "/mnt/part"},
        {V1_CPU "nonsense\n1 - \n - cgroup2\n", ""},
    };

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        FILE *table = fmemopen((void *)tables[i][0], strlen(tables[i][0]), "r");
        char *mount = cgroups_mount_in(table);

        assert_string_equal(or_empty(mount), tables[i][1]);
        free(mount);
        assert_int_equal(fclose(table), 0);
    }
}

TEST(typed_paths_stay_inside_the_tree)
{
    static const char *const typed[][2] = {
        {"//a/./b/", "/a/b"}, {"/mnt/cg/a", "/a"}, {"/mnt/cg", "/"}, {"/mnt/cgx", "/mnt/cgx"},
        {"/..a", "/..a"},     {"a/b", ""},         {"/a/../b", ""},  {"/mnt/cg/..", ""},
    };

    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        char *path = cgroups_clean_path("/mnt/cg", typed[i][0]);

        assert_string_equal(or_empty(path), typed[i][1]);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runtimes_are_known_by_their_paths),
        cmocka_unit_test(an_id_from_a_damaged_path_is_whole_and_in_that_path),
        cmocka_unit_test(no_summable_cgroup_lies_in_another),
        cmocka_unit_test(the_hierarchy_with_the_controller_is_chosen),
        cmocka_unit_test(typed_paths_stay_inside_the_tree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
