/* The steps that act on the machine and on the daemon. One that does not apply just now does nothing, so
 * that any step can be taken out of a case. */
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>

#include "oracle/fact.h"
#include "script/script.h"

#define NOBODY 65534

static size_t choice(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; word && i < count; i++)
        if (same(word, names[i]))
            return i;
    script_reject(word);
}

#define CHOICE(word, ...) \
    choice(word, (const char *const[]){__VA_ARGS__}, LENGTH(((const char *const[]){__VA_ARGS__})))

static Card *card_of(const char *word)
{
    return &machine.cards[CHOICE(word, "0", "1")];
}

static Nic *one_nic(const char *word)
{
    Nic *nic = script_nic(word);
    if (!nic)
        script_reject(word);
    return nic;
}

static bool is_on(const char *word)
{
    return CHOICE(word, "off", "on");
}

static unsigned number_of(const char *word)
{
    return word ? strtoul(word, NULL, 10) : 0;
}

/* The machine */

static void step_stack(char **words)
{
    if (machine.cards[0].port_count > 0 || machine.cards[1].port_count > 0)
        return;
    machine.ofed = CHOICE(words[0], "inbox", "ofed");
    vfs_remove(vfs_find("/sys/module"));
    sysfs_boot();
}

static void step_delay(char **words)
{
    for (; *words; words++) {
        Time time = script_time(script_value(*words));
        machine.delays[CHOICE(*words, "udev", "rdma", "files", "link", "network", "rdma-cm", "worker")] =
            time;
    }
}

static void step_card(char **words)
{
    Card *card = card_of(words[0]);
    Driver driver = CHOICE(words[1], "mlx5", "bnxt", "ice", "ionic");
    machine_add_card(card, driver, words[2] ? 1 + CHOICE(words[2], "ports=1", "ports=2") : PORTS_PER_CARD);
}

static void step_unplug(char **words)
{
    machine_unload_driver(card_of(words[0]));
}

static void step_plug(char **words)
{
    machine_load_driver(card_of(words[0]), words[1] && CHOICE(words[1], "factory", "keep"));
}

static void step_replug(char **words)
{
    step_unplug(words);
    step_plug(words);
}

static void step_vf(char **words)
{
    machine_set_vf(card_of(words[0]), is_on(words[1]));
}

static void step_bond(char **words)
{
    machine_set_bond(card_of(words[0]), is_on(words[1]));
}

static void step_vlan(char **words)
{
    machine_set_vlan(card_of(words[0]), is_on(words[1]));
}

static void step_link(char **words)
{
    const Nic *chosen = script_nic(words[0]);
    FOR_NICS(nic)
        if (!chosen || nic == chosen) {
            nic->wanted_up = CHOICE(words[1], "down", "up");
            nic_set_up(nic, nic->wanted_up && !nic->with_udev);
        }
}

static void step_cable(char **words)
{
    nic_set_cable(one_nic(words[0]), CHOICE(words[1], "out", "in"));
}

static void step_rename(char **words)
{
    machine_rename(one_nic(words[0]));
}

static void step_rdma_names(char **words)
{
    machine.renames_rdma = CHOICE(words[0], "kernel", "udev");
}

static void step_rdma_cm(char **words)
{
    machine_set_rdma_cm(is_on(words[0]));
}

static void step_hostname(char **words)
{
    char old[sizeof(fake_hostname)];
    memcpy(old, fake_hostname, sizeof(old));
    SET_TEXT(fake_hostname, "%s", words[0] ? words[0] : "");
    oracle_observe(&(Fact){FACT_HOST_NAME, .text = old});
}

static void step_reboot(IGNORED char **words)
{
    machine_reboot();
}

/* Trouble */

static void step_rival(char **words)
{
    Nic *nic = one_nic(words[0]);
    for (words++; *words; words++) {
        const char *text = script_value(*words);
        bool adds = same(*words, "dscp-map+");
        Key key = adds ? KEY_DSCP_MAP : val_key_called(*words);
        Val value;
        memset(&value, 0xff, sizeof(value));
        if (key == KEY_COUNT || !val_parse(key, text, &value))
            script_reject(*words);
        if (!(val_reachable_keys(nic) & BIT(key)))
            continue;
        if (adds)
            rival_add_entries(nic, &value);
        else
            rival_write(val_holder(nic, key), key, &value);
    }
}

static void step_counter(char **words)
{
    const Nic *nic = one_nic(words[0]);
    for (words++; *words; words++) {
        const char *how = script_value(*words);
        if (!fake_statistic_set(nic->index, *words, how))
            script_reject(*words);
    }
}

static void step_fault(char **words)
{
    static const int errors[] = {-EIO, -EBUSY, -EINVAL, -ENOMEM, -EPERM, IGNORE_WRITE};
    Nic *nic = one_nic(words[0]);
    Part part = choice(words[1], part_names, PART_COUNT);
    Fault *fault = &nic->faults[part][CHOICE(words[2], "read", "write")];

    *fault = (Fault){errors[CHOICE(words[3], "EIO", "EBUSY", "EINVAL", "ENOMEM", "EPERM", "ignored")], 0,
                     FOR_EVER};
    for (words += 4; *words; words++) {
        unsigned number = number_of(script_value(*words));
        *(CHOICE(*words, "after", "times") ? &fault->times : &fault->spared) = number;
    }
    oracle_observe(&(Fact){FACT_FAULTS, nic, .part = part});
}

static void step_heal(char **words)
{
    const Nic *chosen = script_nic(words[0]);
    FOR_NICS(nic)
        for (Part part = 0; part < PART_COUNT && (!chosen || nic == chosen); part++)
            if (nic->faults[part][0].times > 0 || nic->faults[part][1].times > 0) {
                memset(nic->faults[part], 0, sizeof(nic->faults[part]));
                oracle_observe(&(Fact){FACT_FAULTS, nic, .part = part});
            }
}

static void step_disk(char **words)
{
    vfs_find(CHOICE(words[0], "/run", "/var") ? "/var" : "/run")->read_only =
        CHOICE(words[1], "free", "full");
}

static void step_lose(char **words)
{
    fake_losses = number_of(words[0]);
}

/* The daemon */

static void step_start(IGNORED char **words)
{
    fake_start_daemon();
}

static void step_stop(IGNORED char **words)
{
    fake_stop_daemon(false);
}

static void step_restart(IGNORED char **words)
{
    fake_stop_daemon(true);
}

static void step_kill(char **words)
{
    Task *task = CHOICE(words[0], "daemon", "worker") ? &fake_worker : &fake_daemon;
    task->countdown = words[1] ? number_of(script_value(words[1])) : 0;
    if (task->countdown == 0)
        task_kill(task);
}

static void step_freeze(char **words)
{
    fake_freeze(script_time(words[0]));
}

static void step_sighup(IGNORED char **words)
{
    fake_signal(SIGHUP);
}

static void call(const char *method, char **words)
{
    Call call = {method, EVERY_PORT};
    for (; *words; words++)
        if (same(*words, "--safe"))
            call.safe = true;
        else if (after(*words, "--for="))
            call.duration = script_time(after(*words, "--for="));
        else if (script_nic(*words))
            call.port = (int)script_nic(*words)->index;
    fake_call(&call);
}

static void step_reload(char **words)
{
    call("Reload", words);
}

static void step_apply(char **words)
{
    call("Apply", words);
}

static void step_hold(char **words)
{
    call("Hold", words);
}

static void step_release(char **words)
{
    call("Release", words);
}

static void step_clear(char **words)
{
    call("ClearHealth", words);
}

static void step_status(IGNORED char **words)
{
    expect_status();
}

static void step_pester(char **words)
{
    static const char *const methods[] = {"Reload", "Apply", "Hold", "Release"};
    for (unsigned i = 0; i < number_of(words[0]); i++)
        fake_call(&(Call){methods[i % LENGTH(methods)], EVERY_PORT, NOBODY});
}

/* For directed cases */

static void step_zero(IGNORED char **words)
{
    FOR_NICS(nic)
        nic->meter = (Meter){0};
    fake_saves = 0;
    fake_journal_clear();
}

static void step_show(char **words)
{
    const Node *node = words[0] ? vfs_find("%s", words[0]) : NULL;
    for (const Node *child = node ? node->children : NULL; child; child = child->sibling)
        puts(child->name);
    if (node && node->data)
        puts(node->data);
}

static void step_restore(char **words)
{
    char path[PATH_MAX], content[16384];
    SET_TEXT(path, "%s/%s", script_directory, words[0] && words[1] ? words[1] : "");
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(content, 1, sizeof(content) - 1, file) : 0;
    if (size == 0)
        script_reject(path);
    fclose(file);
    content[size] = 0;
    vfs_put(content, "%s", words[0]);
    oracle_observe(&(Fact){FACT_FOREIGN_STATE});
}

static const struct {
    const char *name;
    void (*take)(char **words);
} steps[] = {
    {"stack", step_stack},
    {"delay", step_delay},
    {"card", step_card},
    {"unplug", step_unplug},
    {"plug", step_plug},
    {"replug", step_replug},
    {"vf", step_vf},
    {"bond", step_bond},
    {"vlan", step_vlan},
    {"link", step_link},
    {"cable", step_cable},
    {"rename", step_rename},
    {"rdma-names", step_rdma_names},
    {"rdma-cm", step_rdma_cm},
    {"hostname", step_hostname},
    {"reboot", step_reboot},
    {"rival", step_rival},
    {"counter", step_counter},
    {"fault", step_fault},
    {"heal", step_heal},
    {"disk", step_disk},
    {"lose", step_lose},
    {"rule", configure_rule},
    {"edit", configure_edit},
    {"poll", configure_poll},
    {"health", configure_health},
    {"files", configure_files},
    {"start", step_start},
    {"stop", step_stop},
    {"restart", step_restart},
    {"kill", step_kill},
    {"freeze", step_freeze},
    {"sighup", step_sighup},
    {"reload", step_reload},
    {"apply", step_apply},
    {"hold", step_hold},
    {"release", step_release},
    {"clear", step_clear},
    {"status", step_status},
    {"pester", step_pester},
    {"zero", step_zero},
    {"show", step_show},
    {"restore", step_restore},
};

bool script_take_step(char **words)
{
    for (size_t i = 0; i < LENGTH(steps); i++)
        if (same(steps[i].name, words[0])) {
            steps[i].take(words + 1);
            return true;
        }
    return false;
}
