// SPDX-License-Identifier: GPL-2.0
/* Gives QEMU's CPUs a scaling_governor with the two choices that intel_pstate has. */
#include <linux/cpufreq.h>
#include <linux/module.h>

static int init_policy(struct cpufreq_policy *policy)
{
    policy->min = policy->cpuinfo.min_freq = 800000;
    policy->max = policy->cpuinfo.max_freq = 3000000;
    policy->policy = CPUFREQ_POLICY_POWERSAVE;
    return 0;
}

static int verify_policy(struct cpufreq_policy_data *policy)
{
    cpufreq_verify_within_cpu_limits(policy);
    return 0;
}

static int set_policy(struct cpufreq_policy *policy)
{
    return 0;
}

static struct cpufreq_driver scaling = {
    .name = "lab",
    .flags = CPUFREQ_CONST_LOOPS,
    .init = init_policy,
    .verify = verify_policy,
    .setpolicy = set_policy,
};

module_driver(scaling, cpufreq_register_driver, cpufreq_unregister_driver);
MODULE_DESCRIPTION("CPU frequency governors for roced's lab");
MODULE_LICENSE("GPL");
