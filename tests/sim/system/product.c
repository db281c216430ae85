/* The one place that knows the product's insides. All else goes through main(), D-Bus and files. */
#include "roced/report/describe.h"

json_object *product_diff(void);

json_object *product_diff(void)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    if (config_load(&(ConfigSearch){0}, &config, &diagnostics) < 0)
        return NULL;

    AUTO_ENGINE engine = {.mode = ENGINE_OBSERVE};
    if (engine_start(&engine, config) < 0)
        return NULL;
    while (engine_step(&engine))
        ;
    return describe(&engine, &(DescribeOptions){0});
}
