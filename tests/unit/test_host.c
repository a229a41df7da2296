/* Hosts other than this one, from recorded files. */
#include "host/cgroup.h"
#include "host/topology.h"

#include "support.h"

#define V1_MOUNT "30 25 0:26 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"

TEST(the_v2_tree_is_found_wherever_it_is_mounted)
{
    static const char *const cases[][3] = {
        {"0::/user/a\n", "1 0 0:1 / /sys/fs/cgroup rw shared:9 - cgroup2 none rw\n",
         "/sys/fs/cgroup/user/a"},
        {"4:memory:/job\n0::/\n",
         V1_MOUNT "1 0 0:1 / /sys/fs/cgroup/unified rw - cgroup2 none rw\n",
         "/sys/fs/cgroup/unified"},
        {"0::/pod12/a\n",
         "1 0 0:1 /pod1 /wrong rw - cgroup2 none rw\n1 0 0:1 /pod12 /my\\040tree rw - cgroup2 none "
         "rw\n",
         "/my tree/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        CLEANUP(cgroup_home_free) struct cgroup_home home = {0};
        write_file("self/cgroup", cases[i][0]);
        write_file("self/mountinfo", cases[i][1]);
        assert_success(cgroup_find_home("self", &home, &err), &err);
        assert_string_equal(home.path, cases[i][2]);
    }
}

TEST(a_host_with_only_v1_is_told_how_to_mount_v2)
{
    struct error err;
    write_file("self/cgroup", "4:memory:/job\n");
    write_file("self/mountinfo", V1_MOUNT);
    assert_error(cgroup_find_home("self", &(struct cgroup_home){0}, &err), &err,
                 "mount -t cgroup2");
}

TEST(offline_cpus_are_left_out)
{
    struct error err;
    CLEANUP(cpu_list_free) struct cpu_list online = {0};
    write_file("online", "0-2,7,300-511\n");
    assert_success(cpu_list_read("online", &online, &err), &err);
    assert_int_equal(online.count, 216);
    assert_true(online.items[3] == 7 && online.items[4] == 300 && online.items[215] == 511);
}

RUN(CASE(the_v2_tree_is_found_wherever_it_is_mounted),
    CASE(a_host_with_only_v1_is_told_how_to_mount_v2), CASE(offline_cpus_are_left_out))
