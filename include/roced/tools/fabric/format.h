/* A subnet as JSON and as a graph. */
#pragma once

#include "roced/cli/fabric.h"

const char *fabric_node_kind_name(FabricNodeKind kind);
NEVER_NULL json_object *fabric_to_json(const Fabric *fabric);
/* In Graphviz's language. */
NEVER_NULL char *fabric_to_dot(const Fabric *fabric);
