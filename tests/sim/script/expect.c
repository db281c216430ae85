/* What a directed case expects, beyond the invariants. */
#include <json-c/json.h>

#include "oracle/oracle.h"
#include "script/script.h"

#define ANSWER_PATIENCE (10 * SECOND)
#define WAIT_TIMEOUT MINUTE
#define WAIT_STEP (100 * MILLISECOND)

static json_object *member(json_object *object, const char *name)
{
    return object ? json_object_object_get(object, name) : NULL;
}

static const char *text_of(json_object *object)
{
    return object ? json_object_get_string(object) : "none";
}

static json_object *find(json_object *array, const char *name, const char *value)
{
    for (size_t i = 0; array && i < json_object_array_length(array); i++)
        if (same(text_of(member(json_object_array_get_idx(array, i), name)), value))
            return json_object_array_get_idx(array, i);
    return NULL;
}

json_object *expect_status(void)
{
    /* Between an event and the pass that it causes, the answer is bound to be old. */
    bool was_idle = fake_daemon_is_idle();
    uint64_t dispatch = oracle_watch.dispatch;
    fake_call(&(Call){"Describe", EVERY_PORT});
    for (Time end = sim_now + ANSWER_PATIENCE;
         !fake_answer.given && fake_daemon.pid != 0 && sim_now < end && !sim_verdict.invariant;)
        sim_run_until(sim_now + (was_idle ? 1 : MILLISECOND));

    if (fake_answer_json() && was_idle && oracle_watch.dispatch == dispatch + 1)
        oracle_observe(&(Fact){FACT_STATUS, .description = fake_answer_json()});
    return fake_answer_json();
}

/* The exit status of "rocectl wait". */
static const char *wait_until_settled(void)
{
    json_object *status = expect_status();
    for (Time end = sim_now + WAIT_TIMEOUT;
         json_object_get_boolean(member(status, "settling")) && sim_now < end && !sim_verdict.invariant;) {
        sim_run_until(sim_now + WAIT_STEP);
        status = expect_status();
    }
    const char *state = text_of(member(status, "state"));
    return same(state, "in-sync") || same(state, "unmanaged") ? "0" : "1";
}

static const char *answer_to_call(void)
{
    for (Time end = sim_now + 6 * MINUTE; !fake_answer.given && sim_now < end && !sim_verdict.invariant;)
        sim_run_until(sim_now + WAIT_STEP);
    return fake_answer.refused ? "refused" : text_of(member(fake_answer_json(), "state"));
}

static json_object *ask_health(void)
{
    fake_call(&(Call){"DescribeHealth", EVERY_PORT});
    (void)answer_to_call();
    return fake_answer_json();
}

/* "link-down:fail,no-address:warn". nic is NULL for those of no port. */
static const char *findings_of(const Nic *nic)
{
    static char list[256];
    json_object *findings = member(ask_health(), "findings");
    size_t used = 0;

    for (size_t i = 0; findings && i < json_object_array_length(findings) && used < sizeof(list); i++) {
        json_object *finding = json_object_array_get_idx(findings, i), *port = member(finding, "port");
        if ((port ? nic_ever_called(text_of(port)) : NULL) == nic)
            used += (size_t)snprintf(list + used, sizeof(list) - used, "%s%s:%s", used > 0 ? "," : "",
                                     text_of(member(finding, "id")), text_of(member(finding, "severity")));
    }
    return used > 0 ? list : "none";
}

static const char *spell_count(unsigned count)
{
    static char text[16];
    SET_TEXT(text, "%u", count);
    return text;
}

static unsigned count_files(const char *path)
{
    const Node *directory = vfs_find("%s", path);
    unsigned count = 0;
    for (const Node *node = directory ? directory->children : NULL; node; node = node->sibling)
        count++;
    return count;
}

static const char *of_host(const char *name)
{
    if (same(name, "health"))
        return text_of(member(ask_health(), name));
    if (same(name, "findings"))
        return findings_of(NULL);
    if (same(name, "saves"))
        return spell_count(fake_saves);
    if (same(name, "env-files"))
        return spell_count(count_files("/run/roced/env.d"));
    if (same(name, "wait"))
        return wait_until_settled();
    if (same(name, "answer"))
        return answer_to_call();
    if (same(name, "problem")) {
        json_object *problems = member(expect_status(), "problems");
        return text_of(problems ? member(json_object_array_get_idx(problems, 0), "code") : NULL);
    }
    return text_of(member(expect_status(), name));
}

/* A field of a key in the daemon's saved state. */
static Spelling saved(const Nic *nic, const char *key, const char *field)
{
    const Node *node = vfs_find("/run/roced/memory/%s-1.json", nic->pci);
    json_object *state = node ? json_tokener_parse(node->data) : NULL;
    json_object *value = member(member(member(state, "settings"), key), field);
    Spelling result;
    SET_TEXT(result.text, "%s", json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
    json_object_put(state);
    return result;
}

static Spelling of_port(const Nic *nic, const char *name)
{
    Spelling result;
    const unsigned *count = same(name, "writes")          ? &nic->meter.writes
                            : same(name, "interruptions") ? &nic->meter.interruptions
                            : same(name, "units")         ? &nic->meter.units
                                                          : NULL;
    Key key = val_key_called(name);
    if (key < KEY_COUNT) {
        Val value = val_of(nic, key);
        return val_spell(key, &value);
    }

    if (after(name, "original."))
        return saved(nic, after(name, "original."), "original");
    if (after(name, "counted."))
        return saved(nic, after(name, "counted."), "writes");

    if (count) {
        SET_TEXT(result.text, "%u", *count);
    } else if (same(name, "findings")) {
        SET_TEXT(result.text, "%s", findings_of(nic));
    } else if (same(name, "protected")) {
        SET_TEXT(result.text, "%s", protection_holds(nic) ? "yes" : "no");
    } else if (same(name, "published")) {
        SET_TEXT(result.text, publication_tos(nic) < 0 ? "none" : "%d", publication_tos(nic));
    } else {
        json_object *port = find(member(expect_status(), "ports"), "pci", nic->pci);
        json_object *value =
            after(name, "status.")
                ? member(find(member(port, "settings"), "key", after(name, "status.")), "status")
            : same(name, "held-by") ? member(member(port, "hold"), "who")
                                    : member(port, name);
        SET_TEXT(result.text, "%s", text_of(value));
    }
    return result;
}

static void expect_entries(char **words)
{
    size_t count = 0;
    while (words[1 + count])
        count++;
    unsigned found = fake_journal_count(words + 1, count);
    if (found != strtoul(words[0], NULL, 10))
        sim_fail("expectation", "the journal has %u such entries, not %s", found, words[0]);
}

static void expect_in_file(const char *path, const char *text)
{
    const Node *node = vfs_find("%s", path);
    if (!node || !node->data || !strstr(node->data, text))
        sim_fail("expectation", "%s lacks %s", path, text);
}

void expect_step(char **words)
{
    if (!words[0] || !words[1])
        script_reject(words[0]);
    if (same(words[0], "journal")) {
        expect_entries(words + 1);
        return;
    }

    const char *subject = *words++;
    for (; *words; words++) {
        if (subject[0] == '/') {
            expect_in_file(subject, *words);
            continue;
        }
        const char *expected = script_value(*words);
        const Nic *nic = same(subject, "host") ? NULL : script_nic(subject);
        Spelling found;
        if (nic)
            found = of_port(nic, *words);
        else
            SET_TEXT(found.text, "%s", of_host(*words));
        if (!same(found.text, expected))
            sim_fail("expectation", "%s of %s is %s, not %s", *words, subject, found.text, expected);
    }
}
