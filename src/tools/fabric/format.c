#include <inttypes.h>

#include "roced/device/adapter.h"
#include "roced/tools/fabric/format.h"

const char *fabric_node_kind_name(FabricNodeKind kind)
{
    static const char *const names[] = {
        [FABRIC_HOST] = "host", [FABRIC_SWITCH] = "switch", [FABRIC_ROUTER] = "router"};
    return names[kind];
}

static void set_guid(json_object *object, uint64_t guid)
{
    AUTO_FREE char *text = guid_format(guid);
    json_set_string(object, "guid", text);
}

static json_object *node_to_json(const FabricNode *node)
{
    json_object *object = json_new_object();
    json_set_string(object, "name", node->name);
    json_set_string(object, "kind", fabric_node_kind_name(node->kind));
    set_guid(object, node->guid);
    json_set_number(object, "lid", node->lid);
    json_set_number(object, "ports", node->ports);
    return object;
}

static json_object *end_to_json(const LinkEnd *end)
{
    if (!end->node)
        return NULL;
    json_object *object = json_new_object();
    json_set_string(object, "name", end->node->name);
    set_guid(object, end->node->guid);
    json_set_number(object, "port", end->port);
    json_object *counters = json_set(object, "counters", end->counters.known ? json_new_object() : NULL);
    for (size_t i = 0; counters && i < PORT_COUNTERS; i++)
        json_set_number(counters, port_counter_name(i), end->counters.values[i]);
    return object;
}

static json_object *mode_to_json(const FabricLink *link, LinkMode mode)
{
    if (!link->b.node)
        return NULL;
    json_object *object = json_new_object();
    json_set_number(object, "lanes", mode.lanes);
    json_set_string(object, "speed", lane_speed_name(mode.speed));
    json_set_number(object, "mbit", link_mode_rate(mode) / 1000);
    return object;
}

static json_object *link_to_json(const FabricLink *link)
{
    json_object *object = json_new_object();
    json_set(object, "a", end_to_json(&link->a));
    json_set(object, "b", end_to_json(&link->b));
    json_set_string(object, "state", port_state_name(link->state));
    json_set(object, "active", mode_to_json(link, link->mode));
    json_set(object, "possible", mode_to_json(link, link->best));

    json_object *problems = json_set(object, "problems", json_new_array());
    for (LinkProblem problem = 0; problem < LINK_PROBLEM_COUNT; problem++)
        if (link->problems[problem])
            json_push(problems, json_new_string(link_problem_name(problem)));
    AUTO_FREE char *detail = link_describe_problems(link);
    json_set_string(object, "detail", detail);
    return object;
}

static json_object *manager_to_json(const SubnetManager *manager)
{
    json_object *object = json_new_object();
    AUTO_FREE char *guid = manager->answers ? guid_format(manager->guid) : NULL;
    AUTO_FREE char *detail = subnet_manager_describe(manager);
    json_set_string(object, "name", manager->node ? manager->node->name : NULL);
    json_set_string(object, "guid", guid);
    json_set_number(object, "lid", manager->lid);
    json_set_bool(object, "answers", manager->answers);
    json_set_bool(object, "master", manager->master);
    json_set_string(object, "detail", detail);
    return object;
}

json_object *fabric_to_json(const Fabric *fabric)
{
    json_object *object = json_new_object();
    json_set_bool(object, "healthy", fabric_is_healthy(fabric));
    json_set_string(object, "device", fabric->origin.device);
    json_set_number(object, "port", fabric->origin.number);
    json_set(object, "subnet_manager", manager_to_json(&fabric->manager));

    json_object *nodes = json_set(object, "nodes", json_new_array());
    VEC_FOREACH(node, &fabric->nodes)
        json_push(nodes, node_to_json(node));
    json_object *links = json_set(object, "links", json_new_array());
    VEC_FOREACH(link, &fabric->links)
        json_push(links, link_to_json(link));
    return object;
}

/* Nodes choose their own names. Graphviz reads escapes and HTML entities in a label. */
static void add_label_text(Text *dot, const char *text)
{
    AUTO_FREE char *safe = printable(text);
    for (const char *c = safe; *c; c++)
        if (*c == '&')
            text_add(dot, "&amp;");
        else
            text_addf(dot, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
}

static void add_dot_node(Text *dot, const Fabric *fabric, const FabricNode *node)
{
    text_addf(dot, "    n%" PRIx64 " [shape=%s, label=\"", node->guid,
              node->kind == FABRIC_HOST ? "ellipse" : "box");
    add_label_text(dot, node->name);
    text_addf(dot, "\\nLID %u", node->lid);
    if (node != fabric->manager.node)
        text_add(dot, "\"];\n");
    else if (fabric->manager.master)
        text_add(dot, "\\nsubnet manager\", peripheries=2];\n");
    else
        text_add(dot, "\\nsubnet manager lost\", peripheries=2, color=red];\n");
}

static void add_dot_link(Text *dot, const FabricLink *link)
{
    uint64_t from = link->a.node->guid;
    if (!link->b.node) {
        if (link_has_problem(link))
            text_addf(dot,
                      "    n%1$" PRIx64 "_%2$u [shape=point, color=red];\n"
                      "    n%1$" PRIx64 " -- n%1$" PRIx64 "_%2$u [taillabel=%2$u, label=down, style=dashed, "
                      "color=red, fontcolor=red];\n",
                      from, link->a.port);
        return;
    }

    text_addf(dot, "    n%" PRIx64 " -- n%" PRIx64 " [taillabel=%u, headlabel=%u, label=\"%uX %s", from,
              link->b.node->guid, link->a.port, link->b.port, link->mode.lanes,
              lane_speed_name(link->mode.speed));
    for (LinkProblem problem = 0; problem < LINK_PROBLEM_COUNT; problem++)
        if (link->problems[problem])
            text_addf(dot, "\\n%s", link_problem_name(problem));
    text_add(dot, link_has_problem(link) ? "\", color=red, fontcolor=red, penwidth=2];\n" : "\"];\n");
}

char *fabric_to_dot(const Fabric *fabric)
{
    AUTO_TEXT dot = {0};
    text_add(&dot, "graph fabric {\n    ranksep=1;\n    node [fontname=sans];\n    edge [fontname=sans, "
                   "fontsize=10];\n");
    VEC_FOREACH(node, &fabric->nodes)
        add_dot_node(&dot, fabric, node);
    VEC_FOREACH(link, &fabric->links)
        add_dot_link(&dot, link);
    text_add(&dot, "}\n");
    return text_take(&dot);
}
