#include "roced/settings/tool-cache.h"

typedef struct ToolCache {
    const CachedTool *tool;
    int result;
    char *error;
    void *output;
} ToolCache;

static void cache_free(void *memory)
{
    ToolCache *cache = memory;
    cache->tool->done(cache->output);
    free(cache->output);
    free(cache->error);
    free(cache);
}

int tool_cache_get(Target *target, const CachedTool *tool, Setting *setting, const void **ret)
{
    if (target->cache_owner != tool->group) {
        target_forget(target);
        ToolCache *fresh = NEW(ToolCache);
        *fresh = (ToolCache){.tool = tool, .output = xcalloc(1, tool->size)};
        fresh->result = tool->run(target, fresh->output, &fresh->error);
        target->cache_owner = tool->group;
        target->cache = fresh;
        target->cache_free = cache_free;
    }

    const ToolCache *cache = target->cache;
    if (cache->result < 0)
        setting_explain(setting, "%s", cache->error);
    *ret = cache->output;
    return cache->result;
}
