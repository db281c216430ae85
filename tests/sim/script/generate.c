/* Drawing a case from a seed. Each case leaves out about half of the kinds of step, so that the others
 * meet more often than they would in an even mix. */
#include <stdarg.h>

#include "script/script.h"

#define STEPS 60

typedef enum Aspect {
    ASPECT_MATCH,
    ASPECT_EXCLUDE,
    ASPECT_PATH,
    ASPECT_TOS,
    ASPECT_POLICY,
    ASPECT_BUFFERS,
    ASPECT_TUNING,
    ASPECT_COUNT,
} Aspect;

typedef struct Draw {
    uint64_t state;
    Script *script;
    unsigned cards;
    bool hurried; /* steps often fall within one pass */
    const char *aspects[ASPECT_COUNT];
} Draw;

/* SplitMix64 */
static unsigned below(Draw *draw, unsigned limit)
{
    uint64_t bits = draw->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (bits ^ bits >> 31) % limit;
}

#define PICK(draw, ...) \
    ((const char *const[]){__VA_ARGS__}[below(draw, LENGTH(((const char *const[]){__VA_ARGS__})))])

/* The order in which a call's arguments are worked out is the compiler's, so each draws once at most. */
FORMAT(2) static void add(Draw *draw, const char *format, ...)
{
    char *line = draw->script->lines[draw->script->count];
    size_t used = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + used, LINE_SIZE - used, format, arguments);
    va_end(arguments);
}

static void end_line(Draw *draw)
{
    draw->script->lines[++draw->script->count][0] = 0;
}

static void end_step(Draw *draw)
{
    if (below(draw, draw->hurried ? 2 : 8) == 0)
        add(draw, " +%uus", below(draw, 12000));
    else
        add(draw, "%s", PICK(draw, "", "", "", " +30ms", " +1s", " +3s", " +3s", " +12s", " +40s"));
    end_line(draw);
}

#define LINE(draw, ...) (add(draw, __VA_ARGS__), end_line(draw))
#define STEP(draw, ...) (add(draw, __VA_ARGS__), end_step(draw))

static unsigned card(Draw *draw)
{
    return below(draw, 3) == 0 ? draw->cards - 1 : 0;
}

static const char *port(Draw *draw)
{
    return card(draw) == 0 ? PICK(draw, "p0", "p0", "p0", "p1", "p1", "v0")
                           : PICK(draw, "p2", "p2", "p3", "v1");
}

static const char *ports(Draw *draw)
{
    return below(draw, 2) ? "all" : port(draw);
}

static const char *draw_aspect(Draw *draw, Aspect aspect)
{
    switch (aspect) {
    case ASPECT_MATCH:
        return PICK(draw, " match.name=ens*", " match.name=ens*", " match.driver=*", " match.driver=*",
                    " match.function=pf", " match.function=pf", " match.name=bond0", " match.name=vlan0",
                    " match.rdma=mlx5_*", " match.host=gpu* match.name=ens*");
    case ASPECT_EXCLUDE:
        return below(draw, 3)
                   ? ""
                   : PICK(draw, " exclude.name=bond0", " exclude.name=vlan0", " exclude.name=mgmt*",
                          " exclude.name=ens1f0", " exclude.rdma=mlx5_0", " exclude.rdma=roce0",
                          " exclude.rdma=mlx5_bond_0", " exclude.host=store*");
    case ASPECT_PATH:
        return below(draw, 3)
                   ? " profile=lossless"
                   : PICK(draw, " profile=lossy", " profile=lossy pause=on", " pfc=[3]",
                          " trust=dscp pfc=[3,5]", " trust=pcp pfc=[0]", " profile=lossless dscp-map={46:6}",
                          " profile=lossless dscp-map={26:4}", " profile=lossless pfc=[3,5]",
                          " profile=lossless force-tos=off", " pause=on pfc=[]", " trust=dscp");
    case ASPECT_TOS:
        return PICK(draw, "", "", " tos=106", " tos=162", " tos=162", " tos=186");
    case ASPECT_POLICY:
        return PICK(draw, "", "", " on-drift=repair-safe", " on-drift=report");
    case ASPECT_BUFFERS:
        return below(draw, 4)
                   ? ""
                   : PICK(draw,
                          " buffers.prio-buffer=[0,0,0,1,0,1,0,0] buffers.size=[130048,130048,0,0,0,0,0,0]",
                          " buffers.prio-buffer=[0,0,0,1,0,2,0,0] buffers.size=[86016,86016,86016,0,0,0,0,0]",
                          " buffers.prio-buffer=[0,0,0,1,0,0,0,0] buffers.size=[20096,130048,0,0,0,0,0,0]");
    default:
        return PICK(draw, "", "", "", " max-read-request=4096", " max-read-request=1024", " mtu=4200",
                    " on-ready=hook@.service", " on-ready=hook@.service max-read-request=4096",
                    " ecn.rp=[3]");
    }
}

static void write_main_rule(Draw *draw)
{
    add(draw, "rule a");
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        add(draw, "%s", draw->aspects[aspect]);
    LINE(draw, " +0s");
}

static void make_it_count(Draw *draw)
{
    if (below(draw, 8) == 0)
        return;
    add(draw, "%s", PICK(draw, "reload", "reload", "reload", "sighup", "apply", "apply --safe", "restart"));
    end_step(draw);
}

static void draw_edit(Draw *draw)
{
    Aspect aspect = below(draw, 3) == 0 ? ASPECT_TOS : below(draw, ASPECT_COUNT);
    const char *old = draw->aspects[aspect];
    while (same(draw->aspects[aspect], old))
        draw->aspects[aspect] = draw_aspect(draw, aspect);
    write_main_rule(draw);
    make_it_count(draw);
}

static void draw_second_rule(Draw *draw)
{
    add(draw, "rule b");
    if (below(draw, 4) > 0) {
        add(draw, " %s",
            PICK(draw, "match.name=ens1f0", "match.name=ens1f1", "match.function=vf", "match.name=bond0",
                 "match.host=gpu*", "match.name=mgmt*"));
        add(draw, " %s",
            PICK(draw, "tos=162", "tos=106", "on-drift=report", "on-drift=repair-safe", "roce-version=2"));
    }
    LINE(draw, " +0s");
    make_it_count(draw);
}

static void draw_files(Draw *draw)
{
    /* What comes before decides what there is to fall back on. */
    unsigned before = below(draw, 64);
    bool bulky = before < 3;
    if (bulky) {
        LINE(draw, "files bulky +0s");
        STEP(draw, "reload");
    } else if (before < 16) {
        LINE(draw, "rule a +0s");
        LINE(draw, "rule b +0s");
        STEP(draw, "%s", PICK(draw, "reload", "restart"));
    }

    LINE(draw, "files %s +0s", PICK(draw, "broken", "broken", "writable", "detoured"));
    STEP(draw, "%s", PICK(draw, bulky ? "reboot" : "reload", "restart", "reboot"));
    if (before < 32)
        LINE(draw, "wait 2min");
    LINE(draw, "files fine +0s");
    write_main_rule(draw);
}

static void draw_apply(Draw *draw)
{
    add(draw, "apply %s", ports(draw));
    STEP(draw, "%s", PICK(draw, "", "", " --safe"));
}

static void draw_hold(Draw *draw)
{
    bool release = below(draw, 3) == 0;
    add(draw, "%s %s", release ? "release" : "hold", ports(draw));
    STEP(draw, "%s", release ? "" : PICK(draw, "", " --for=2s", " --for=20s", " --for=2min"));
}

static void add_rival(Draw *draw, const char *label)
{
    STEP(draw, "rival %s %s", label,
         PICK(draw, "pfc=[]", "pfc=[]", "pfc=[3,4]", "pfc=[3]", "trust=pcp", "trust=dscp", "dscp-map={26:1}",
              "pause=on", "pause=off", "tos=0", "tos=162", "force-tos=off", "force-tos=162", "dcbx=firmware",
              "ecn.rp=[]", "ecn.np=off", "ecn.cnp-dscp=40", "roce-version=1", "mtu=2200", "dscp-map+={26:1}",
              "dscp-map+={40:7}", "max-read-request=256", "buffers.size=[20096,130048,0,0,0,0,0,0]"));
}

static void draw_rival(Draw *draw)
{
    add_rival(draw, port(draw));
}

/* Budgets show only when the same thing happens several times. */
static void draw_repetition(Draw *draw)
{
    const char *label = port(draw);
    unsigned kind = below(draw, 5);
    for (unsigned round = kind == 1 || kind == 2 ? 3 : 6; round > 0; round--) {
        if (kind == 0) {
            LINE(draw, "rdma-cm off");
            LINE(draw, "rdma-cm on");
        } else if (kind == 1) {
            LINE(draw, "hold %s", label);
            LINE(draw, "rival %s pfc=[] +2s", label);
            LINE(draw, "release %s +3s", label);
        } else if (kind == 2) {
            LINE(draw, "cable %s out", label);
            LINE(draw, "cable %s in +3s", label);
        } else {
            LINE(draw, "rival %s %s +3s", label, kind == 3 ? "pfc=[]" : "ecn.rp=[]");
        }
    }
    LINE(draw, "wait 70s");
}

static void draw_fault(Draw *draw)
{
    bool is_write = below(draw, 3) > 0;
    add(draw, "fault %s", port(draw));
    add(draw, " %s",
        PICK(draw, "pfc", "pfc", "pfc", "app", "app", "pause", "tos", "force-tos", "buffers", "ets",
             is_write ? "dcbx" : "pause", "ecn.rp", "read-request", is_write ? "mtu" : "tos"));
    add(draw, " %s",
        is_write ? PICK(draw, "write EIO", "write EIO", "write EBUSY", "write EINVAL", "write ignored")
                 : "read EIO");
    add(draw, "%s", PICK(draw, "", "", "", " after=1", " after=2"));
    STEP(draw, "%s", PICK(draw, "", "", " times=1", " times=3"));
}

static void draw_heal(Draw *draw)
{
    STEP(draw, "heal %s", ports(draw));
}

static void draw_hotplug(Draw *draw)
{
    unsigned index = card(draw);
    if (below(draw, 3) == 0)
        STEP(draw, "unplug %u", index);
    STEP(draw, "replug %u%s", index, PICK(draw, "", "", " keep"));
}

static void draw_topology(Draw *draw)
{
    add(draw, "%s", PICK(draw, "bond", "vlan", "vf"));
    add(draw, " %u", card(draw));
    STEP(draw, " %s", PICK(draw, "on", "on", "off"));
}

static void draw_link(Draw *draw)
{
    add(draw, "link %s", ports(draw));
    STEP(draw, " %s", PICK(draw, "up", "up", "down"));
}

static void draw_cable(Draw *draw)
{
    const char *label = port(draw);
    STEP(draw, "cable %s out", label);
    if (below(draw, 4) > 0)
        STEP(draw, "cable %s in", label);
}

static void draw_names(Draw *draw)
{
    if (below(draw, 2))
        STEP(draw, "rename %s", port(draw));
    else
        STEP(draw, "hostname %s", PICK(draw, "gpu017", "gpu017", "store3", "localhost"));
}

static void draw_rdma_cm(Draw *draw)
{
    STEP(draw, "rdma-cm off");
    if (below(draw, 4) > 0)
        STEP(draw, "rdma-cm on");
}

static void draw_kill(Draw *draw)
{
    unsigned kind = below(draw, 6);
    if (kind == 0)
        STEP(draw, "kill daemon");
    else if (kind == 1)
        STEP(draw, "kill worker after=%u", below(draw, 3));
    else
        LINE(draw, "kill daemon after=%u +0s", 1 + below(draw, 16));
}

static void draw_restart(Draw *draw)
{
    if (below(draw, 3) == 0) {
        STEP(draw, "stop");
        draw_rival(draw);
    }
    STEP(draw, "%s", PICK(draw, "restart", "restart", "restart", "freeze 3s"));
    LINE(draw, "start +0s");
}

static void draw_reboot(Draw *draw)
{
    /* Time to remember the names. */
    if (below(draw, 2))
        LINE(draw, "wait 5s");
    STEP(draw, "reboot");
}

static void draw_system_trouble(Draw *draw)
{
    STEP(draw, "%s",
         PICK(draw, "disk /run full", "disk /run free", "disk /run free", "disk /var full", "disk /var free",
              "lose 1", "lose 5", "pester 60"));
}

static void draw_status(Draw *draw)
{
    STEP(draw, "status");
}

static void draw_wait(Draw *draw)
{
    LINE(draw, "wait %s", PICK(draw, "5s", "70s", "70s", "6min"));
}

static void draw_change(Draw *draw)
{
    static void (*const changes[])(Draw *) = {draw_edit, draw_edit, draw_edit, draw_hotplug, draw_rival};
    changes[below(draw, LENGTH(changes))](draw);
}

/* A change while one port cannot follow, and then the end of that. */
static void draw_obstacle(Draw *draw)
{
    const char *label = port(draw);
    bool held = below(draw, 2);
    if (held)
        STEP(draw, "hold %s", label);
    else
        LINE(draw, "fault %s %s write EIO +0s", label,
             PICK(draw, "pfc", "pfc", "app", "pause", "tos", "mtu"));
    draw_change(draw);
    if (below(draw, 3) == 0)
        STEP(draw, "apply all%s", PICK(draw, "", " --safe"));
    for (unsigned flickers = below(draw, 3) ? 0 : 2; flickers > 0; flickers--) {
        LINE(draw, "cable %s out", label);
        LINE(draw, "cable %s in +7s", label);
    }
    LINE(draw, "wait %s", PICK(draw, "3s", "70s"));
    LINE(draw, "%s %s +%s", held ? "release" : "heal", label, PICK(draw, "3s", "70s", "70s", "13min"));
}

/* A repair that keeps failing until its retries are far apart, so that other things happen between two. */
static void draw_outage(Draw *draw)
{
    static const char *const pairs[][2] = {
        {"pfc", "pfc=[]"}, {"app", "trust=pcp"}, {"mtu", "mtu=2200"}, {"tos", "tos=0"}};
    static void (*const meanwhile[])(Draw *) = {draw_cable, draw_cable, draw_cable, draw_restart, draw_hold};
    const char *label = port(draw);
    const char *const *pair = pairs[below(draw, LENGTH(pairs))];

    LINE(draw, "fault %s %s write EINVAL +0s", label, pair[0]);
    LINE(draw, "rival %s %s +70s", label, pair[1]);
    for (unsigned round = 0; round < 3; round++)
        meanwhile[below(draw, LENGTH(meanwhile))](draw);
    LINE(draw, "heal %s +13min", label);
}

/* A rule that begins or ends to apply with no reload. */
static void draw_late_match(Draw *draw)
{
    bool by_host = below(draw, 3) == 0;
    LINE(draw, "rule b match.%s tos=%s +0s", by_host ? "host=store*" : "name=mgmt*",
         PICK(draw, "162", "186"));
    STEP(draw, "reload");
    LINE(draw, "%s +%s", by_host ? "hostname store3" : "rename p0", PICK(draw, "3s", "70s"));
}

static const struct {
    void (*draw)(Draw *draw);
    unsigned weight;
} kinds[] = {
    {draw_edit, 16},          {draw_status, 6},   {draw_wait, 3},       {draw_second_rule, 4},
    {draw_files, 1},          {draw_apply, 6},    {draw_hold, 8},       {draw_rival, 10},
    {draw_repetition, 2},     {draw_fault, 10},   {draw_heal, 4},       {draw_hotplug, 4},
    {draw_topology, 4},       {draw_link, 4},     {draw_cable, 4},      {draw_names, 4},
    {draw_rdma_cm, 2},        {draw_kill, 8},     {draw_restart, 3},    {draw_reboot, 3},
    {draw_system_trouble, 3}, {draw_obstacle, 8}, {draw_late_match, 2}, {draw_outage, 2},
};

/* The first kinds are in every case. */
#define ALWAYS 3

/* A rule that names what the host lacks would test little. */
static bool is_named(const Draw *draw, const char *word)
{
    return strstr(draw->aspects[ASPECT_MATCH], word) || strstr(draw->aspects[ASPECT_EXCLUDE], word);
}

static void draw_host(Draw *draw)
{
    static const char *const delays[] = {"udev", "rdma", "files", "link", "network", "rdma-cm", "worker"};
    LINE(draw, "stack %s +0s", PICK(draw, "inbox", "inbox", "ofed"));
    for (size_t i = 0; i < LENGTH(delays); i++)
        if (below(draw, 4) == 0)
            LINE(draw, "delay %s=%s +0s", delays[i], PICK(draw, "0s", "400ms", "4s", "4s", "15s"));
    if (below(draw, 4) == 0 || is_named(draw, "roce"))
        LINE(draw, "rdma-names udev +0s");
    if (below(draw, 8) == 0)
        LINE(draw, "poll %s +0s", PICK(draw, "10s", "2min"));
    if (below(draw, 2) == 0)
        LINE(draw, "hostname gpu017 +0s");
    if (below(draw, 4) > 0)
        LINE(draw, "link all up +0s");

    for (unsigned index = 0; index < draw->cards; index++) {
        add(draw, "card %u %s", index, below(draw, 4) ? "mlx5" : PICK(draw, "bnxt", "ice", "ionic"));
        LINE(draw, "%s +0s", below(draw, 3) || is_named(draw, "bond") ? "" : " ports=1");
        static const char *const uppers[] = {"bond", "vf", "vlan"};
        for (size_t i = 0; i < LENGTH(uppers); i++)
            if (below(draw, 3) == 0 || is_named(draw, uppers[i]))
                LINE(draw, "%s %u on +0s", uppers[i], index);
    }
    if (below(draw, 3) > 0)
        LINE(draw, "wait 1min");
}

void script_generate(uint64_t seed, Script *ret)
{
    Draw draw = {seed, ret};
    ret->count = 0;
    ret->lines[0][0] = 0;
    draw.cards = below(&draw, 4) == 0 ? 2 : 1;
    draw.hurried = below(&draw, 3) == 0;

    unsigned weights[LENGTH(kinds)], total = 0;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        total += weights[i] = i < ALWAYS || below(&draw, 2) ? kinds[i].weight : 0;

    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        draw.aspects[aspect] = draw_aspect(&draw, aspect);
    draw_host(&draw);
    write_main_rule(&draw);
    if (below(&draw, 4) == 0)
        draw_fault(&draw);
    STEP(&draw, "start");

    for (size_t end = ret->count + STEPS; ret->count < end;) {
        size_t kind = 0;
        for (unsigned left = below(&draw, total); left >= weights[kind]; kind++)
            left -= weights[kind];
        kinds[kind].draw(&draw);
    }

    /* The faults stop. */
    LINE(&draw, "heal all");
    LINE(&draw, "disk /run free +0s");
    LINE(&draw, "release all");
    LINE(&draw, "wait %s", PICK(&draw, "2min", "2min", "13min"));
    LINE(&draw, "status");
}
